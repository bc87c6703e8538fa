import subprocess
import sys

SERVICE_MODULES = {
    "click",
    "confluent_kafka",
    "consumers",
    "fastapi",
    "prometheus_client",
    "redis",
    "service",
    "state",
    "uvicorn",
    "websockets",
}
OPTIONAL_MODULES = {"huggingface_hub", "model2vec", "ray", "tokenizers", "tomotopy"}


def test_estimator_imports_no_service_or_optional_module():
    code = "import sys; from nplsa import NPLSA; print(*sys.modules)"
    modules = set(subprocess.check_output([sys.executable, "-c", code], text=True).split())
    assert "nplsa.estimator" in modules
    assert not modules & (SERVICE_MODULES | OPTIONAL_MODULES)
