"""A backup whose first message is empty, as 0.2.0 writes for a store without registered brains."""

import gzip
import io

from enders_api.v1.store_pb2 import Run, WriteRequest
from enders_gateway.backups.backup_file import read_writes


def test_empty_message_does_not_end_backup():
    message = WriteRequest(runs=[Run(id="kept")]).SerializeToString()
    content = b"enders-backup 1\n" + bytes(4) + len(message).to_bytes(4) + message + bytes(4)
    writes = read_writes(io.BytesIO(gzip.compress(content)))
    assert [run.id for write in writes for run in write.runs] == ["kept"]
