"""The steps from each stored format to the next. What a released step makes of a folder never changes."""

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
    # The table is made anew, since SQLite can drop a column only from 3.35 on.
    "ALTER TABLE links RENAME TO old_links",
    """CREATE TABLE links (
        token TEXT PRIMARY KEY, evaluation TEXT NOT NULL REFERENCES evaluations ON DELETE CASCADE,
        roles TEXT NOT NULL, terms TEXT NOT NULL, created REAL NOT NULL,
        is_revoked INTEGER NOT NULL DEFAULT 0, file_ids TEXT NOT NULL DEFAULT '[]')""",
    """INSERT INTO links SELECT token, evaluation, roles, terms, created, is_revoked, (
        SELECT json_group_array(id) FROM (
            SELECT id FROM files WHERE evaluation = old_links.evaluation AND position < old_links.files
            ORDER BY position)
        ) FROM old_links ORDER BY rowid""",
    "DROP TABLE old_links",
    """UPDATE links SET terms = json_set(
        terms, '$.with_rows', json(CASE json_type(terms, '$.columns') WHEN 'array' THEN 'true' ELSE 'false' END))""",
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
_FORMAT_3 = (
    # 9999-01-01. The last instant of that year rounds up to one that no date can hold.
    "UPDATE runs SET moment = MIN(moment, 253370764800)",
    # The names that a project has had, folded. Pushes to them still reach it.
    """CREATE TABLE former_names (
        project TEXT NOT NULL REFERENCES projects ON DELETE CASCADE, name TEXT NOT NULL,
        PRIMARY KEY (project, name))""",
    # A project's link keeps the rows of its own view. So far it had none, and followed the project's.
    """UPDATE project_links SET brief_stamp = NULL,
        terms = json_set(terms, '$.view', json((SELECT view FROM projects WHERE id = project)))""",
    # What a project's link shows of one reading of a run: `columns` is NULL if it shows nothing. The `footprint`
    # outlasts the run, as does what readers have seen of it.
    """CREATE TABLE disclosures (
        token TEXT NOT NULL REFERENCES project_links ON DELETE CASCADE, reading TEXT NOT NULL, columns TEXT,
        reason TEXT NOT NULL, footprint BLOB, PRIMARY KEY (token, reading))""",
    # The causes that reviews name, in the order of their number keys, which so far was that of the alphabet.
    "CREATE TABLE causes (evaluation TEXT NOT NULL REFERENCES evaluations ON DELETE CASCADE, name TEXT NOT NULL)",
    "INSERT INTO causes SELECT DISTINCT evaluation, cause FROM reviews WHERE cause != '' ORDER BY cause",
)
MIGRATIONS = (_FORMAT_1, _FORMAT_2, _FORMAT_3)
