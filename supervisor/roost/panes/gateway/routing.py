"""Planning a launch's way through the gateway.

All that the gateway needs goes into one variable of the launch. So it is kept in the host's memory and off the disk,
and a daemon can get it from there to bring a dead gateway back.
"""

import json
import os
import socket
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from urllib.parse import SplitResult, urlsplit

from roost.catalog import registry
from roost.gateway.messages import Spec
from roost.host.protocol import LOCK
from roost.vendor import Extra, Gateway, Start, Unroutable

VARIABLE = "ROOST_GATEWAY"
LOOPBACK = "127.0.0.1"
CERTIFICATES = ("SSL_CERT_FILE", "SSL_CERT_DIR", "NODE_EXTRA_CA_CERTS")
PROXIES = ("http_proxy", "https_proxy", "all_proxy")


def gateway_of(program: str) -> Gateway:
    vendor = registry.unless_shell(program)
    if vendor is None or vendor.gateway is None:
        why = "it is not an agent" if vendor is None else "roost has no tested way to lead its model calls there"
        raise Unroutable(f"{program} cannot use the gateway: {why}.", "docs/gateway.md lists the vendors that can.")
    return vendor.gateway


def through_gateway(vendor: str, start: Start, folder: Path) -> Extra:
    """What to add to a launch. The URL keeps the upstream's path, by which some CLIs choose what to send."""
    gateway = gateway_of(vendor)
    route = gateway.route(start)
    upstream, env = _checked(route.upstream, "The provider's URL"), route.env or start.env
    if upstream.username is not None:
        raise Unroutable("The provider's URL holds a user name, which the gateway cannot pass on.")
    certificates = (start.cwd / env[name] for name in (*CERTIFICATES, *gateway.certificates) if env.get(name))
    spec = Spec(
        port=_free_port(),
        secret=os.urandom(16).hex(),
        upstream=f"{upstream.scheme}://{upstream.netloc}",
        proxy=proxy_for(upstream, env),
        certificates=[str(path) for path in certificates if path.exists()],
        folder=str(folder),
        host_lock=str(folder / LOCK),
        session_header=gateway.session_header,
        child_header=gateway.child_header,
        parent_query=gateway.parent_query,
    )
    ours = upstream._replace(
        scheme="http", netloc=f"{LOOPBACK}:{spec['port']}", path=f"/{spec['secret']}{upstream.path}"
    )
    extra = route.point(ours.geturl())
    settings = dict(extra.env)
    if any(_setting(env, name) for name in PROXIES):  # or the CLI would ask its proxy for the gateway
        exempt = _setting(env, "no_proxy")
        settings |= dict.fromkeys(
            ("no_proxy", "NO_PROXY"), exempt if exempt == "*" else f"{exempt},{LOOPBACK}".lstrip(",")
        )
    replaced = {name: [value, start.env.get(name)] for name, value in settings.items()}
    return replace(extra, env=settings | {VARIABLE: json.dumps({"spec": spec, "replaced": replaced})})


def spec_in(env: Mapping[str, str]) -> Spec:
    spec: Spec = json.loads(env[VARIABLE])["spec"]
    return spec


def without_gateway(env: Mapping[str, str]) -> dict[str, str]:
    """An environment as it was before a launch was led to the gateway, so that no other inherits that URL."""
    restored: dict[str, str | None] = {**env, VARIABLE: None}
    with suppress(LookupError, ValueError, TypeError, AttributeError):
        replaced = json.loads(env[VARIABLE])["replaced"].items()
        restored |= {name: theirs for name, (ours, theirs) in replaced if env.get(name) == ours}
    return {name: value for name, value in restored.items() if value is not None}


def proxy_for(upstream: SplitResult, env: Mapping[str, str]) -> str | None:
    from urllib.request import proxy_bypass_environment  # type: ignore[attr-defined]

    proxy = _setting(env, f"{upstream.scheme}_proxy") or _setting(env, "all_proxy")
    if not proxy or proxy_bypass_environment(upstream.netloc, {"no": _setting(env, "no_proxy")}):
        return None
    return _checked(proxy if "://" in proxy else f"http://{proxy}", "The proxy").geturl()


def _setting(env: Mapping[str, str], name: str) -> str:
    return env.get(name) or env.get(name.upper(), "")


def _checked(url: object, what: str) -> SplitResult:
    """The error does not quote it, as it may hold a key."""
    try:
        parts = urlsplit(str(url).strip())
        if parts.scheme in ("http", "https") and parts.hostname and parts.port != 0:
            return parts
    except ValueError:
        pass
    raise Unroutable(f"{what} is not an http:// or https:// address, which the gateway needs.")


def _free_port() -> int:
    with socket.create_server((LOOPBACK, 0)) as probe:
        return int(probe.getsockname()[1])
