"""Putting a launch's command in its sandbox."""

import json
import os
import shlex
import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from roost.catalog import registry
from roost.checkouts import import_path
from roost.checkouts.confining import place_of, places_of
from roost.errors import Unavailable
from roost.panes.gateway import routing
from roost.panes.sessions.programs import vendor_of
from roost.records.rows import Launch
from roost.sandbox import agents, confinement, engine, proof
from roost.sandbox.clone import Clone
from roost.sandbox.confinement import ConfinedFolder, ConfinedProgram, Further
from roost.sandbox.engine import Command
from roost.sandbox.rules import PathRule
from roost.stores.location import locate
from roost.system.paths import Paths
from roost.vendor import Extra, McpServer, Vendor

# In the launch's folder
SOCKET, QUESTIONS, ATTACHED, NOTE, REAL_HOOK = "helpers.sock", "network", "attached", "sandbox.json", "hook.outside"
UNSEEN = ("policy.json", NOTE, REAL_HOOK, QUESTIONS)
EVENTS = ("start", "call", "ask")


@dataclass(frozen=True)
class ConfinedLaunch:
    command: Command
    files: Mapping[str, str]


def extra(vendor: Vendor, args: Sequence[str]) -> Extra:
    needs = vendor.needs
    chosen = any(arg.partition("=")[0] in needs.own_sandbox for arg in args)
    return Extra(args=() if chosen else needs.args)


def _with_its_agent(client: agents.AgentAccess, paths: Paths, launch: Launch, command: Command) -> agents.AgentAccess:
    """A program of roost's own needs roost's code, and whatever the CLI that it runs needs."""
    code = [PathRule(folder, "read") for folder in sys.path if os.path.isabs(folder)]
    named = (vendor_of([word], registry.load_all()[0]) for word in command.argv[1:])
    if (found := next(filter(None, named), None)) is None:
        return replace(client, paths=[*code, *client.paths])
    vendor, program = found
    store = str(locate(vendor.store, command.env, launch.cwd, paths)) if vendor.store else None
    inner = agents.agent(vendor, [program], command.env, store)
    return replace(inner, paths=[*code, *client.paths, *inner.paths], programs=[*client.programs, program])


def through_socket(server: McpServer, folder: Path) -> McpServer:
    program, *args = engine.inside("call", f"{folder}/{SOCKET}", "mcp")
    return McpServer(server.name, program, tuple(args), {})


def confine(
    paths: Paths,
    launch: Launch,
    vendor: Vendor | None,
    command: Command,
    files: Mapping[str, str],
    mcp: McpServer | None,
    beside: Sequence[str],
) -> ConfinedLaunch:
    """`beside` has the checkouts of its further repositories. This reads files and runs git, so it is for a thread."""
    sandbox, folder, env = proof.proven(paths), paths.launch(launch.token), command.env
    files, helpers = {**files, f"{QUESTIONS}/.keep": "", f"{ATTACHED}/.keep": ""}, {}
    if "hook" in files:
        files[REAL_HOOK] = files["hook"]
        files["hook"] = f'exec {shlex.join(engine.inside("call", f"{folder}/{SOCKET}"))} "$1"\n'
        helpers = {event: ["/bin/sh", f"{folder}/{REAL_HOOK}", event] for event in EVENTS}
    if mcp:
        helpers["mcp"] = [mcp.command, *mcp.args]
    shown = [f"{folder}/{name}" for name in {*(name.partition("/")[0] for name in files), SOCKET} if name not in UNSEEN]

    def clone_of(place: ConfinedFolder) -> Clone | None:
        return Clone.of_checkout(place.repository, confinement.clones(paths), sandbox) if place.repository else None

    try:
        place = place_of(paths, launch.cwd, env)
        agent = agents.AgentAccess(programs=command.argv[:1])
        if vendor:
            agent = agents.agent(vendor, command.argv, env, launch.store)
        if vendor and vendor.program.own:
            agent = _with_its_agent(agent, paths, launch, command)
        program = ConfinedProgram(
            env,
            agent=agent,
            clone=clone_of(place),
            given=[PathRule(path, "read") for path in shown],
            ports=[routing.spec_in(env)["port"]] if routing.VARIABLE in env else [],
            questions=f"{folder}/{QUESTIONS}",
        )
        # Without namespaces, variables lead git to a clone, and they can name only one.
        further = [
            Further(each, clone_of(each) if sandbox.namespaces else None) for each in places_of(paths, beside, env)
        ]
        rules = confinement.rules_for(paths, place, program, further)
    except OSError as error:
        raise Unavailable(f"The sandbox could not be prepared: {error}.") from None
    imports = import_path.variables([launch.cwd, *beside], env)
    variables = {**rules.variables, **imports, **(vendor.needs.env if vendor else {})}
    rules = replace(rules, socket=f"{os.path.realpath(folder)}/{SOCKET}", helpers=helpers, variables=variables)
    cloned = [clone.repository for clone in (program.clone, *(each.clone for each in further)) if clone]
    git = [[each.root, each.git_dir, each.common] for each in cloned]
    files[NOTE] = json.dumps({"project": place.project, "repositories": git})
    return ConfinedLaunch(sandbox.command(rules, command.argv, env), files)
