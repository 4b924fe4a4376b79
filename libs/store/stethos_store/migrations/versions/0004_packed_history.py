"""Packs of assessments, and a view that reads them under the old table's name. No row is touched here."""

import logging

import sqlalchemy as sa
from alembic import op

log = logging.getLogger("stethos_store.migrations")

revision = "0004"
down_revision = "0003"

MOMENT = sa.BigInteger().with_variant(sa.DateTime(timezone=True), "postgresql")

UNPACKED = """
    SELECT asset, time, sensor, received, state, severity, health, body, time AS pack_start, time AS pack_end
    FROM unpacked_assessments
"""
NOT_REPLACED = """
    NOT EXISTS (
        SELECT 1 FROM unpacked_assessments AS newer
        WHERE newer.asset = packed.asset AND newer.time = packed.time AND newer.sensor = packed.sensor
    )
"""

POSTGRES_SPELLING = """
    CREATE OR REPLACE FUNCTION packed_json(layout jsonb, record varbit, span jsonb) RETURNS text
    LANGUAGE sql IMMUTABLE STRICT PARALLEL SAFE AS $$
        SELECT string_agg(
            CASE WHEN jsonb_typeof(part) = 'string' THEN part #>> '{}'
                 WHEN code < jsonb_array_length(part -> 4) THEN part -> 4 ->> code::int
                 ELSE ((code + (part ->> 2)::bigint) || 'e-' || (part ->> 3))::numeric::text
            END, '' ORDER BY place)
        FROM jsonb_array_elements(layout -> 'parts') WITH ORDINALITY AS parts (part, place),
        LATERAL (
            SELECT CASE WHEN jsonb_typeof(part) = 'array'
                THEN substring(record FROM (part ->> 0)::int + 1 FOR (part ->> 1)::int)::bigint END
        ) AS coded (code)
        WHERE place > (span ->> 0)::int AND place <= (span ->> 1)::int
    $$
"""
# OFFSET 0 keeps the planner from working a pack's values out again for each of its rows.
POSTGRES_PACKED = f"""
    SELECT asset, time, sensor,
        timestamptz 'epoch'
            + (packed_json(layout, record, layout #> '{{fields,received_us}}') || ' us')::interval,
        packed_json(layout, record, layout #> '{{fields,state}}')::json #>> '{{}}',
        packed_json(layout, record, layout #> '{{fields,severity}}')::json #>> '{{}}',
        nullif(nullif(packed_json(layout, record, layout #> '{{fields,health}}'), ''), 'null')::float,
        packed_json(layout, record, jsonb_build_array(0, jsonb_array_length(layout -> 'parts'))),
        first_time, last_time
    FROM (
        SELECT asset, sensor, first_time, last_time, parsed.layout,
            substring(bits FROM number * record_bits + 1 FOR record_bits) AS record,
            first_time + substring(bits FROM number * record_bits + time_start + 1 FOR time_bits)::bigint
                * interval '1 us' AS time
        FROM packs,
        LATERAL (
            SELECT layout::jsonb, ('x' || encode(records, 'hex'))::varbit OFFSET 0
        ) AS parsed (layout, bits),
        LATERAL (
            SELECT 8 * (parsed.layout ->> 'record_bytes')::int, (part ->> 0)::int, (part ->> 1)::int
            FROM (
                SELECT parsed.layout -> 'parts' -> (parsed.layout #>> '{{fields,time_us,0}}')::int
            ) AS of_time (part)
            OFFSET 0
        ) AS sizes (record_bits, time_start, time_bits),
        generate_series(0, row_count - 1) AS number
        WHERE span_us = 0
    ) AS packed
    WHERE {NOT_REPLACED}
"""
# The recorder of the release before this one goes on writing until it is replaced.
POSTGRES_INSERT = """
    CREATE OR REPLACE FUNCTION insert_assessment() RETURNS trigger LANGUAGE plpgsql AS $$
    BEGIN
        INSERT INTO unpacked_assessments
        VALUES (new.asset, new.time, new.sensor, new.received, new.state, new.severity, new.health, new.body)
        ON CONFLICT DO NOTHING;
        RETURN CASE WHEN found THEN new END;
    END $$
"""
POSTGRES_READERS = """
    SELECT CASE WHEN grantee = 0 THEN 'PUBLIC' ELSE grantee::regrole::text END
    FROM pg_class, aclexplode(relacl)
    WHERE pg_class.oid = 'unpacked_assessments'::regclass AND privilege_type = 'SELECT'
"""
# Users' views follow a table to its new name. Each comes with the statement that would make it anew,
# if there is one: a materialized view or a continuous aggregate cannot be replaced.
POSTGRES_USERS_VIEWS = """
    SELECT DISTINCT view.oid::regclass::text,
        CASE WHEN relkind = 'v' AND aggregate.view_name IS NULL THEN
            'CREATE OR REPLACE VIEW ' || view.oid::regclass
            || coalesce(' WITH (' || array_to_string(reloptions, ', ') || ')', '')
            || ' AS ' || pg_get_viewdef(view.oid)
        END
    FROM pg_depend
    JOIN pg_rewrite AS rule ON classid = 'pg_rewrite'::regclass AND objid = rule.oid
    JOIN pg_class AS view ON view.oid = ev_class
    JOIN pg_namespace AS space ON space.oid = relnamespace
    LEFT JOIN timescaledb_information.continuous_aggregates AS aggregate
        ON (view_schema, view_name) = (nspname, relname)
    WHERE refobjid = 'assessments'::regclass AND relkind IN ('v', 'm')
        AND NOT starts_with(nspname, '_timescaledb')
"""


def upgrade() -> None:
    connection = op.get_bind()
    if connection.dialect.name == "postgresql":
        users_views = connection.execute(sa.text(POSTGRES_USERS_VIEWS)).all()
        _change_tables()
        for statement in _postgres(connection):
            _run(connection, statement)
        for name, definition in users_views:
            if not (definition and _is_accepted(connection, definition)):
                log.warning("%s now sees only the assessments that are not packed yet: make it again", name)
    else:
        # This leaves users' views naming `assessments`.
        _run(connection, "PRAGMA legacy_alter_table = ON")
        _change_tables()
        _run(connection, "PRAGMA legacy_alter_table = OFF")
        _run(connection, _sqlite_view())


def _run(connection: sa.Connection, statement: str) -> None:
    connection.exec_driver_sql(statement, execution_options={"no_parameters": True})


def _is_accepted(connection: sa.Connection, statement: str) -> bool:
    """It is not for a view of another owner, or one that relies on the table's primary key."""
    try:
        with connection.begin_nested():
            _run(connection, statement)
    except (sa.exc.ProgrammingError, sa.exc.NotSupportedError):
        return False
    return True


def _change_tables() -> None:
    op.rename_table("assessments", "unpacked_assessments")
    op.create_table(
        "packs",
        sa.Column("span_us", sa.BigInteger(), nullable=False),
        sa.Column("asset", sa.Text(), nullable=False),
        sa.Column("sensor", sa.Text(), nullable=False),
        sa.Column("first_time", MOMENT, nullable=False),
        sa.Column("last_time", MOMENT, nullable=False),
        sa.Column("first_received", MOMENT, nullable=False),
        sa.Column("last_received", MOMENT, nullable=False),
        sa.Column("row_count", sa.Integer(), nullable=False),
        sa.Column("spare_count", sa.Integer(), nullable=False),
        sa.Column("size_bytes", sa.Integer(), nullable=False),
        sa.Column("layout", sa.Text(), nullable=False),
        sa.Column("records", sa.LargeBinary(), nullable=False),
        sa.PrimaryKeyConstraint("span_us", "asset", "sensor", "first_time"),
    )
    surveyed = ["span_us", "first_received", "last_received", "asset", "sensor", "first_time", "last_time"]
    op.create_index("ix_packs_survey", "packs", [*surveyed, "row_count", "spare_count", "size_bytes"])
    op.create_table(
        "history_marks",
        sa.Column("asset", sa.Text(), nullable=False),
        sa.Column("sensor", sa.Text(), nullable=False),
        sa.Column("packed_until", MOMENT),
        sa.Column("thinned_until", MOMENT),
        sa.Column("removed_until", MOMENT),
        sa.PrimaryKeyConstraint("asset", "sensor"),
    )
    op.create_index(op.f("ix_history_marks_packed_until"), "history_marks", ["packed_until"])


def _postgres(connection: sa.Connection) -> list[str]:
    return [
        # Records have no redundancy left, so trying to compress them only costs time.
        "ALTER TABLE packs ALTER records SET STORAGE EXTERNAL",
        POSTGRES_SPELLING,
        f"CREATE VIEW assessments AS {UNPACKED} UNION ALL {POSTGRES_PACKED}",
        POSTGRES_INSERT,
        "CREATE TRIGGER inserting INSTEAD OF INSERT ON assessments"
        " FOR EACH ROW EXECUTE FUNCTION insert_assessment()",
        *(f"GRANT SELECT ON assessments TO {role}" for role in connection.scalars(sa.text(POSTGRES_READERS))),
    ]


def _sqlite_view() -> str:
    """SQLite has no stored functions, and reads a byte only by looking it up among all 256.

    OFFSET 0 keeps it from working a subquery's values out again wherever they are used.
    """
    all_bytes = f"x'{bytes(range(256)).hex()}'"
    window = " | ".join(
        f"((instr({all_bytes}, substr(own, start / 8 + {byte + 1}, 1)) - 1) << {56 - 8 * byte})"
        for byte in range(8)
    )
    code = f"((({window}) >> (64 - start % 8 - bits)) & ((1 << bits) - 1))"

    def spelled(field: str | None = None) -> str:
        """The JSON of one field of an assessment, or of all of it."""
        of_field = (f"json_extract(layout, '$.fields.{field}[{place}]')" for place in (0, 1))
        low, high = of_field if field else ("0", "json_array_length(layout, '$.parts')")
        return f"""(
            SELECT group_concat(
                CASE WHEN start IS NULL THEN part
                     WHEN code < json_array_length(part, '$[4]')
                         THEN json_extract(part, '$[4][' || code || ']')
                     ELSE (code + json_extract(part, '$[2]'))
                         || coalesce('e-' || nullif(json_extract(part, '$[3]'), 0), '')
                END, '')
            FROM (
                SELECT part, start, {code} AS code
                FROM (
                    SELECT own, value AS part,
                        iif(type = 'array', json_extract(value, '$[0]'), NULL) AS start,
                        iif(type = 'array', json_extract(value, '$[1]'), NULL) AS bits
                    FROM (SELECT record AS own, {low} AS low, {high} AS high LIMIT 1 OFFSET 0)
                    CROSS JOIN json_each(layout, '$.parts')
                    WHERE key >= low AND key < high LIMIT -1 OFFSET 0
                ) LIMIT -1 OFFSET 0
            )
        )"""

    headlines = ", ".join(
        f"json_extract(nullif({spelled(field)}, ''), '$')"
        for field in ("received_us", "state", "severity", "health")
    )
    return f"""
        CREATE VIEW assessments AS {UNPACKED} UNION ALL
        SELECT asset, time, sensor, {headlines}, {spelled()}, first_time, last_time
        FROM (
            SELECT *, first_time + (
                SELECT {code} FROM (
                    SELECT record AS own, json_extract(layout, of_time || '[0]') AS start,
                        json_extract(layout, of_time || '[1]') AS bits
                    LIMIT 1 OFFSET 0
                )
            ) AS time
            FROM (
                WITH RECURSIVE numbers (number) AS (
                    SELECT 0 UNION ALL SELECT number + 1 FROM numbers WHERE number < 1023
                )
                SELECT asset, sensor, first_time, last_time, layout,
                    '$.parts[' || json_extract(layout, '$.fields.time_us[0]') || ']' AS of_time,
                    substr(records, number * json_extract(layout, '$.record_bytes') + 1,
                        json_extract(layout, '$.record_bytes') + 8) AS record
                FROM packs CROSS JOIN numbers WHERE span_us = 0 AND number < row_count
            )
        ) AS packed
        WHERE {NOT_REPLACED}
    """
