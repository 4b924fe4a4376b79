"""The api service, with the diagnosis of uploaded files that it cannot import itself."""

import asyncio
from functools import partial

from stethos.pipeline.offline import Analyser
from stethos_api.parts import api_parts
from stethos_api.uploads import UploadedFiles
from stethos_diagnosis.summary import Diagnosis
from stethos_knowledge.advisor import Advisor
from stethos_runtime.advice import advisor
from stethos_runtime.platform import Platform
from stethos_runtime.web.server import Parts
from stethos_store.database import Database


def parts(platform: Platform) -> Parts:
    platform.checks.append(lambda: asyncio.to_thread(platform.database.ping))
    return api_parts(platform) + Parts(state={"diagnose_files": partial(diagnose_files, platform.database)})


def _plants_advisor(database: Database) -> Advisor:
    with database.read() as connection:
        return advisor(connection)


def diagnose_files(database: Database, files: UploadedFiles) -> Diagnosis:
    analyser = Analyser(files.flags, baselines=files.baselines, advisor=partial(_plants_advisor, database))
    return analyser.diagnose(files.recording)
