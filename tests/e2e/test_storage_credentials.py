"""Where each cloud's credentials come from. Every look-up goes to a mock on this machine."""

import json
import time
from datetime import UTC, datetime, timedelta

import pytest
from services import azurite, minio
from services import gcs as google
from services.process import certificate, free_port
from services.web import Reply, json_reply, send

pytest_plugins = ["services.web", "services.minio", "services.gcs", "services.azurite"]

DATA = b"n\n1\n"
KEYS = f"aws_access_key_id = {minio.ACCESS_KEY}\naws_secret_access_key={minio.SECRET_KEY}\n"


class Reading:
    """Reads one object with only the environment that a test adds."""

    def __init__(self, weir, store, env):
        self.weir, self.store = weir, store
        self.command = ["run", "-f", f"{store.root}/in.csv", "--verbose"]
        store.put("in.csv", DATA)
        # No program of this machine's, such as a real az, is on the path.
        weir.env |= env | {"PATH": str(weir.folder / "bin")}

    def works(self, *options, **env):
        """Gives what was logged."""
        done = self.weir(*self.command, *options, env=env)
        assert done.stdout == DATA
        return done.err

    def fails(self, *options, **env):
        return self.weir.fails(*self.command, *options, env=env)

    def program(self, name, script):
        self.weir.write(f"bin/{name}", f"#!/bin/sh\n{script}\n").chmod(0o755)


@pytest.fixture
def aws(weir, s3):
    return Reading(weir, s3, {"AWS_ENDPOINT_URL": s3.endpoint, "AWS_REGION": minio.REGION})


def as_role(credentials):
    return credentials | {"Token": credentials["SessionToken"], "Code": "Success"}


def test_aws_session_tokens_are_sent(aws):
    temporary = aws.store.temporary_credentials()
    keys = {
        "AWS_ACCESS_KEY_ID": temporary["AccessKeyId"],
        "AWS_SECRET_ACCESS_KEY": temporary["SecretAccessKey"],
    }
    aws.works(**keys, AWS_SESSION_TOKEN=temporary["SessionToken"])
    assert "weir used the credentials in AWS_ACCESS_KEY_ID" in aws.fails(**keys)
    assert "missing" in aws.fails(AWS_ACCESS_KEY_ID=minio.ACCESS_KEY)


def test_aws_profiles_give_keys_and_endpoints(aws, weir):
    weir.write(".aws/credentials", f"; keys\r\n[default]\r\n{KEYS}[wrong]\n{KEYS.strip()}x\n")
    nested = f"s3 =\n  endpoint_url = http://127.0.0.1:{free_port()}\n"
    weir.write(".aws/config", f"[profile own]\nendpoint_url = {aws.store.endpoint}\n{nested}{KEYS}")
    aws.works()
    message = aws.fails(AWS_PROFILE="wrong")
    assert "SignatureDoesNotMatch" in message and "AWS profile wrong" in message
    assert minio.SECRET_KEY not in message and minio.ACCESS_KEY not in message
    assert "profile typo" in aws.fails(AWS_PROFILE="typo")
    aws.works("--aws-profile", "own", AWS_ACCESS_KEY_ID="other", AWS_SECRET_ACCESS_KEY="other")


def test_aws_credential_process_is_run(aws, weir):
    temporary = aws.store.temporary_credentials()
    aws.program("vault", f"[ \"$1\" = 'two words' ] && echo '{json.dumps(temporary)}'")
    weir.write("config", '[default]\ncredential_process = vault "two words"\n')
    assert temporary["SessionToken"] not in aws.works(AWS_CONFIG_FILE="config")
    aws.program("vault", "echo 'the vault is sealed' >&2; exit 1")
    assert "the vault is sealed" in aws.fails(AWS_CONFIG_FILE="config")


def test_aws_roles_are_assumed_from_a_source_profile(aws, weir):
    role = "role_arn = arn:aws:iam::1:role/loader\nsource_profile"
    weir.write(
        ".aws/config", f"[default]\n{role}=base\n[profile base]\n{KEYS}[profile o]\n{role}=o"
    )
    assert "role/loader, assumed with the credentials of the AWS profile base" in aws.works()
    assert "source_profile" in aws.fails(AWS_PROFILE="o")


def test_aws_web_identity_is_exchanged_at_sts(aws, weir, web):
    fields = "".join(f"<{k}>{v}</{k}>" for k, v in aws.store.temporary_credentials().items())
    root = "AssumeRoleWithWebIdentityResponse"
    sts = web(
        lambda _: Reply(200, f"<{root}><Credentials>{fields}</Credentials></{root}>".encode())
    )
    token = str(weir.write("token", "eyJ.a+b\n"))
    aws.works(AWS_ENDPOINT_URL_STS=sts.url, AWS_ROLE_ARN="arn:r", AWS_WEB_IDENTITY_TOKEN_FILE=token)
    asked = {
        "Action": "AssumeRoleWithWebIdentity",
        "RoleArn": "arn:r",
        "WebIdentityToken": "eyJ.a+b",
    }
    assert asked.items() <= sts.requests[0].form.items()


def test_aws_container_credentials_are_renewed_before_they_expire(aws, weir, web):
    issued = []

    def issue(request):
        assert request.headers["authorization"] == "agent-token"
        soon = datetime.now(UTC) + timedelta(seconds=1.8)
        issued.append(aws.store.temporary_credentials() | {"Expiration": soon.isoformat()})
        return json_reply(as_role(issued[-1]))

    def delay_first(request):
        busy = Reply(503, b"", {"retry-after": "1"})
        return busy if len(front.requests) == 1 else send(aws.store.endpoint, request)

    front = web(delay_first)
    aws.works(
        AWS_ENDPOINT_URL_S3=front.url,
        AWS_CONTAINER_CREDENTIALS_FULL_URI=f"{web(issue).url}/credentials",
        AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE=str(weir.write("token", "agent-token\n")),
    )
    used = [request.headers["x-amz-security-token"] for request in front.requests]
    assert len(issued) == 2 and used == [each["SessionToken"] for each in issued]


def test_aws_instance_roles_are_used_unless_turned_off(aws, web):
    role = json_reply(as_role(aws.store.temporary_credentials()))
    roles = "/latest/meta-data/iam/security-credentials/"

    def answer(request):
        if (request.method, request.path) == ("PUT", "/latest/api/token"):
            return Reply(
                200 if "x-aws-ec2-metadata-token-ttl-seconds" in request.headers else 400, b"t"
            )
        if request.headers.get("x-aws-ec2-metadata-token") != "t":
            return Reply(401)
        return {roles: Reply(200, b"loader"), roles + "loader": role}[request.path]

    metadata = web(answer)
    aws.weir.env["AWS_EC2_METADATA_SERVICE_ENDPOINT"] = f"{metadata.url}/"
    assert "no credentials, as none were found" in aws.fails()
    assert not metadata.requests
    assert "the instance's role loader" in aws.works(AWS_EC2_METADATA_DISABLED="false")


def test_a_public_bucket_needs_no_credentials(aws):
    objects = f"arn:aws:s3:::{aws.store.name}/*"
    rule = {"Effect": "Allow", "Principal": "*", "Action": "s3:GetObject", "Resource": objects}
    policy = json.dumps({"Version": "2012-10-17", "Statement": [rule]})
    aws.store.call("PUT", "", policy.encode(), policy="")
    aws.works()
    aws.works("--anonymous", AWS_ACCESS_KEY_ID="stale-key", AWS_SECRET_ACCESS_KEY="stale-secret")


def test_a_bucket_in_another_region_is_followed(aws, web):
    def redirect(request):
        if f"/{minio.REGION}/s3/" in request.headers["authorization"]:
            return send(aws.store.endpoint, request)
        return Reply(301, b"", {"x-amz-bucket-region": minio.REGION})

    for endpoint in (aws.store.endpoint, web(redirect).url):
        env = aws.store.env(endpoint) | {"AWS_REGION": "us-east-2"}
        assert f"is in {minio.REGION}" in aws.works(**env)


@pytest.fixture
def gcp(weir, gcs):
    return Reading(weir, gcs, {"STORAGE_EMULATOR_HOST": gcs.endpoint.removeprefix("http://")})


def test_google_checks_the_signature_of_a_service_account(gcp, tmp_path):
    gcp.works(**gcp.store.env())
    stranger = certificate(tmp_path)[1].read_text()
    message = gcp.fails(**gcp.store.env(private_key=stranger))
    assert "Invalid grant" in message and google.EMAIL in message
    assert "private_key" in gcp.fails(**gcp.store.env(private_key="mangled"))


def test_google_uses_the_login_of_gcloud(gcp, weir):
    login = google.LOGIN | {"type": "authorized_user", "token_uri": f"{gcp.store.endpoint}/token"}
    weir.write(".config/gcloud/application_default_credentials.json", json.dumps(login))
    assert "gcloud login" in gcp.works()


def test_google_asks_the_metadata_server_unless_turned_off(gcp, web):
    def answer(request):
        assert request.path == "/computeMetadata/v1/instance/service-accounts/default/token"
        assert request.headers["metadata-flavor"] == "Google"
        return gcp.store.issue_token()

    metadata = web(answer)
    gcp.weir.env["GCE_METADATA_HOST"] = metadata.url.removeprefix("http://")
    assert "no credentials, as none were found" in gcp.fails()
    assert not metadata.requests
    gcp.works(NO_GCE_CHECK="false")
    gcp.works(GOOGLE_OAUTH_ACCESS_TOKEN=gcp.store.secrets[0])


TOKEN, RESOURCE = "eyJ0.entra-token", "https://storage.azure.com/"


@pytest.fixture
def blob(weir, azure, web):
    """Azurite takes tokens only over TLS, so a server before it checks them instead."""

    def check(request):
        proof = request.headers.get("authorization", "")
        if proof.startswith("Bearer "):
            return azure.send(request) if proof == f"Bearer {TOKEN}" else Reply(401)
        return send(azure.endpoint, request)

    endpoint = f"{web(check).url}/{azurite.ACCOUNT}"
    env = {"AZURE_STORAGE_ACCOUNT": azurite.ACCOUNT, "AZURE_STORAGE_SERVICE_ENDPOINT": endpoint}
    return Reading(weir, azure, env)


def test_azure_takes_an_account_key(blob):
    blob.command[2] = blob.command[2].replace("az:", "azure:")
    blob.works(AZURE_STORAGE_KEY=azurite.KEY)
    assert "weir used the account key in AZURE_STORAGE_KEY" in blob.fails(
        AZURE_STORAGE_KEY="d3Jvbmc="
    )


def test_azure_takes_a_shared_access_signature(blob, weir):
    reading = azurite.shared_access_signature("rl")
    blob.works(AZURE_STORAGE_SAS_TOKEN=f"?{reading}")
    address = f"BlobEndpoint={blob.store.endpoint}/{azurite.ACCOUNT}"
    blob.works(AZURE_STORAGE_CONNECTION_STRING=f"{address};SharedAccessSignature={reading}")
    sink = ["-e", f"{blob.store.root}/out.csv"]
    message = blob.fails(*sink, AZURE_STORAGE_SAS_TOKEN=reading)
    assert "AZURE_STORAGE_SAS_TOKEN" in message and reading.partition("sig=")[2] not in message
    weir(*blob.command, *sink, env={"AZURE_STORAGE_SAS_TOKEN": azurite.shared_access_signature()})
    assert blob.store.get("out.csv") == DATA


def test_azure_uses_the_login_of_the_cli(blob):
    printed = json.dumps({"accessToken": TOKEN, "expires_on": int(time.time()) + 3600})
    expected = f"account get-access-token --resource {RESOURCE} --output json"
    blob.program("az", f"[ \"$*\" = '{expected}' ] && echo '{printed}'")
    assert TOKEN not in blob.works()


@pytest.mark.parametrize("hosted", [False, True])
def test_azure_uses_a_managed_identity_unless_turned_off(blob, web, hosted):
    def answer(request):
        proof = ("x-identity-header", "guard-value") if hosted else ("metadata", "true")
        assert proof in request.headers.items() and request.query["resource"] == RESOURCE
        assert request.path == ("/msi" if hosted else "/metadata/identity/oauth2/token")
        return json_reply({"access_token": TOKEN, "expires_on": str(int(time.time()) + 3600)})

    metadata = web(answer)
    blob.program("az", "echo \"Please run 'az login'\" >&2; exit 1")
    blob.weir.env["AZURE_POD_IDENTITY_AUTHORITY_HOST"] = metadata.url
    if hosted:
        blob.weir.env |= {
            "IDENTITY_ENDPOINT": f"{metadata.url}/msi",
            "IDENTITY_HEADER": "guard-value",
        }
    assert "no credentials, as none were found" in blob.fails()
    assert not metadata.requests
    blob.works(WEIR_AZURE_METADATA_DISABLED="false")


def test_azure_logs_a_service_principal_in(blob, weir, web):
    authority = web(lambda _: json_reply({"access_token": TOKEN, "expires_in": 3599}))
    env = {
        "AZURE_AUTHORITY_HOST": authority.url,
        "AZURE_TENANT_ID": "ten",
        "AZURE_CLIENT_ID": "app",
    }
    blob.works(**env, AZURE_CLIENT_SECRET="se~cret+")
    blob.works(**env, AZURE_FEDERATED_TOKEN_FILE=str(weir.write("token", "eyJ.pod\n")))
    by_secret, by_token = authority.requests
    assert (by_secret.path, by_secret.form["scope"]) == (
        "/ten/oauth2/v2.0/token",
        f"{RESOURCE}.default",
    )
    assert (by_secret.form["client_secret"], by_token.form["client_assertion"]) == (
        "se~cret+",
        "eyJ.pod",
    )
