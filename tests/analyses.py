"""The analyses behind the API's results, for tests that look inside them."""

import evalcore


def analyse(*data, **options):
    return evalcore.evaluate(*data, **options).analysis


def sentences(section, style):
    return [block.text for block in section if getattr(block, "style", None) == style]
