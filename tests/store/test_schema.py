import pytest
import sqlalchemy as sa
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

from stethos_common.errors import BadInput, Unavailable
from stethos_store.database import Database
from stethos_store.schema import full_metadata


def test_the_migrations_give_the_declared_schema(database):
    with database.read() as connection:
        assert compare_metadata(MigrationContext.configure(connection), full_metadata()) == []
        if not database.is_sqlite:
            hypertables = sa.text("SELECT hypertable_name FROM timescaledb_information.hypertables")
            assert connection.scalars(hypertables).all() == ["unpacked_assessments"]


def test_a_database_from_a_newer_release_is_refused(database):
    with database.write() as connection:
        connection.execute(sa.text("UPDATE alembic_version SET version_num = '9999'"))
    with pytest.raises(BadInput, match="newer Stethos"):
        database.migrate()


def test_an_unreachable_database_is_an_outage_that_hides_the_password():
    from scripts.stack import free_port

    with pytest.raises(Unavailable) as outage:
        Database(f"postgresql://user:hunter2@127.0.0.1:{free_port()}/stethos").ping()
    assert "hunter2" not in str(outage.value)
