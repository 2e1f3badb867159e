"""Converting straight from an object store, against downloading first."""

import shlex
from dataclasses import replace

from services import minio

from bench.data import Data
from bench.harness import Entrant, Race, case, weir

ROWS = 1_500_000


@case("CSV on MinIO to Parquet", target=1)
def convert_from_minio(data: Data) -> Race:
    bucket = minio.Bucket(data.servers.enter_context(minio.running()))
    bucket.put("orders.csv", data.orders(ROWS).read_bytes())
    env = bucket.env() | {"AWS_EC2_METADATA_DISABLED": "true"}
    ours, theirs, copy = map(data.out, ("weir.parquet", "curl.parquet", "orders.csv"))
    download = [
        *("curl", "-sSf", "--aws-sigv4", f"aws:amz:{minio.REGION}:s3"),
        *("-u", f"{minio.ACCESS_KEY}:{minio.SECRET_KEY}"),
        *("-H", "x-amz-content-sha256: UNSIGNED-PAYLOAD"),
        *("-o", copy, f"{bucket.endpoint}/{bucket.name}/orders.csv"),
    ]
    convert = weir(theirs, "run", "-f", copy, "-e", theirs).command
    script = " && ".join(shlex.join(map(str, step)) for step in (download, convert))
    return Race(
        replace(weir(ours, "run", "-f", f"{bucket.root}/orders.csv", "-e", ours), env=env),
        [Entrant("curl, then weir", ["sh", "-c", script], theirs, lambda: copy.unlink(True))],
    )
