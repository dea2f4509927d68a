"""The steps from each stored format to the next. A released step never changes."""

_FORMAT_1 = (
    "CREATE TABLE secrets (name TEXT PRIMARY KEY, value TEXT NOT NULL)",
    """CREATE TABLE evaluations (
        id TEXT PRIMARY KEY, owner TEXT NOT NULL, title TEXT NOT NULL, roles TEXT NOT NULL,
        task TEXT NOT NULL, rows INTEGER NOT NULL, created REAL NOT NULL, view TEXT NOT NULL)""",
    "CREATE INDEX evaluations_by_owner ON evaluations (owner)",
    """CREATE TABLE files (
        id TEXT PRIMARY KEY, evaluation TEXT NOT NULL REFERENCES evaluations ON DELETE CASCADE,
        position INTEGER NOT NULL, bytes INTEGER NOT NULL, details TEXT NOT NULL, UNIQUE (evaluation, position))""",
    """CREATE TABLE links (
        token TEXT PRIMARY KEY, evaluation TEXT NOT NULL REFERENCES evaluations ON DELETE CASCADE,
        roles TEXT NOT NULL, files INTEGER NOT NULL, terms TEXT NOT NULL, created REAL NOT NULL,
        is_revoked INTEGER NOT NULL DEFAULT 0)""",
    """CREATE TABLE reviews (
        evaluation TEXT NOT NULL REFERENCES evaluations ON DELETE CASCADE, place INTEGER NOT NULL,
        tag TEXT, note TEXT, correction TEXT, PRIMARY KEY (evaluation, place))""",
)
# Evaluations and links list their files, so that one can be replaced or removed. Any link can list its columns.
_FORMAT_2 = (
    "ALTER TABLE evaluations ADD file_ids TEXT NOT NULL DEFAULT '[]'",
    """UPDATE evaluations SET file_ids = (SELECT json_group_array(id) FROM (
        SELECT id FROM files WHERE evaluation = evaluations.id ORDER BY position))""",
    "ALTER TABLE links ADD file_ids TEXT NOT NULL DEFAULT '[]'",
    """UPDATE links SET file_ids = (SELECT json_group_array(id) FROM (
        SELECT id FROM files WHERE evaluation = links.evaluation AND position < links.files ORDER BY position))""",
    "ALTER TABLE links DROP files",
    """UPDATE links SET terms =
        json_set(terms, '$.with_rows', json(iif(json_type(terms, '$.columns') = 'array', 'true', 'false')))""",
    "ALTER TABLE reviews RENAME tag TO cause",
    # A link's brief, compressed, and the version of evalcore that wrote it.
    "ALTER TABLE links ADD brief BLOB",
    "ALTER TABLE links ADD brief_version TEXT",
    # What was saved left out the rows without an answer, and goes on doing so.
    "UPDATE evaluations SET roles = json_set(roles, '$.unanswered', 'skip')",
    "UPDATE links SET roles = json_set(roles, '$.unanswered', 'skip')",
    "ALTER TABLE evaluations ADD headline TEXT",
    # `is_local` marks what was made by the person at the server's own computer.
    """CREATE TABLE projects (
        id TEXT PRIMARY KEY, owner TEXT NOT NULL, name TEXT NOT NULL, created REAL NOT NULL, is_local INTEGER NOT NULL,
        view TEXT NOT NULL, baseline TEXT REFERENCES evaluations ON DELETE SET NULL)""",
    """CREATE TABLE runs (
        evaluation TEXT PRIMARY KEY REFERENCES evaluations ON DELETE CASCADE,
        project TEXT NOT NULL REFERENCES projects ON DELETE CASCADE, moment REAL NOT NULL, tags TEXT NOT NULL,
        fingerprint TEXT, failed_gate INTEGER NOT NULL DEFAULT 0)""",
    "CREATE INDEX runs_by_project ON runs (project, moment)",
    # What History shows of a run under a view. `stamp` tells whether it still holds.
    """CREATE TABLE records (
        evaluation TEXT NOT NULL REFERENCES runs ON DELETE CASCADE, view TEXT NOT NULL, stamp TEXT NOT NULL,
        content TEXT NOT NULL, PRIMARY KEY (evaluation, view))""",
    """CREATE TABLE project_links (
        token TEXT PRIMARY KEY, project TEXT NOT NULL REFERENCES projects ON DELETE CASCADE, terms TEXT NOT NULL,
        created REAL NOT NULL, is_revoked INTEGER NOT NULL DEFAULT 0, brief BLOB, brief_stamp TEXT)""",
    """CREATE TABLE tokens (
        hash TEXT PRIMARY KEY, owner TEXT NOT NULL, email TEXT, is_local INTEGER NOT NULL, name TEXT NOT NULL,
        created REAL NOT NULL)""",
)
MIGRATIONS = (_FORMAT_1, _FORMAT_2)
