"""Writes the DSH patch that mounts the server."""

import json
import re
import sys

from dsh_bench.settings.project import Project

_DAY_MS = 24 * 60 * 60 * 1000
_PASSED_VARIABLES = """
    DEEPSEEK_API_KEY DEEPSEEK_BASE_URL JUDGE_API_KEY JUDGE_BASE_URL JUDGE_MODEL_NAME DSH_HOME DSH_BENCH_CLI
    PATH HOME LANG TMPDIR XDG_CACHE_HOME XDG_CONFIG_HOME
    HTTPS_PROXY HTTP_PROXY NO_PROXY SSL_CERT_FILE NODE_EXTRA_CA_CERTS
""".split()


def mount_patch(project: Project) -> str:
    """Return the patch as YAML. It names variables and holds none of their values, so it can be committed.

    DSH gives a server a scrubbed environment and ends a call after 60 s. The patch undoes both.
    """
    specs = project.settings.targets.values()
    names = [*_PASSED_VARIABLES, *project.promptfoo.model.model_dump().values(), project.settings.judge.api_key_env]
    names += [spec.api_key_env for spec in specs]
    names += [name for spec in specs for value in spec.env.values() for name in re.findall(r"\$\{(\w+)\}", value)]
    listed = json.dumps(list(dict.fromkeys(filter(None, names))))
    return f"""\
- insert:
    - id: dsh-bench
      name: "@deepseek-ai/dsh-mcp-client"
      config:
        serverName: bench
        transport: stdio
        command: {json.dumps(sys.executable, ensure_ascii=False)}
        args: {json.dumps(["-P", "-m", "dsh_bench", "mcp", "--project", str(project.root)], ensure_ascii=False)}
        toolCallTimeoutMs: {_DAY_MS}
        env: !!js >-
          Object.fromEntries({listed}
          .filter(name => name in process.env).map(name => [name, process.env[name]]))
"""
