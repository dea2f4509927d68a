"""The analyses behind the API's results, for tests that look inside them."""

import evalcore
from evalcore.present.findings import findings


def analyse(*data, **options):
    return evalcore.evaluate(*data, **options).analysis


def warnings(analysis):
    return [finding.sentence for finding in findings(analysis)]


def sentences(section, style):
    return [block.text for block in section if getattr(block, "style", None) == style]
