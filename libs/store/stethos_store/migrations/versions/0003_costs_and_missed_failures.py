"""Maintenance records take downtime, cost and a work order, and may be of a failure that raised no alarm."""

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    for column in (
        sa.Column("downtime_hours", sa.Float()),
        sa.Column("cost", sa.Float()),
        sa.Column("work_order", sa.Text()),
        sa.Column("outcome", sa.Text(), nullable=False, server_default="examined"),
        sa.Column("alarmed", sa.Boolean(), nullable=False, server_default=sa.true()),
    ):
        op.add_column("maintenance_records", column)
    op.execute("UPDATE maintenance_records SET outcome = 'repaired' WHERE action IS NOT NULL")
