"""One turn over the stdio protocol, on the standard library alone.

Usage: python3 examples/host.py [COMMAND...]    (the default command is acp-runtime)
"""

import itertools
import json
import os
import subprocess
import sys

runtime = subprocess.Popen(
    [*(sys.argv[1:] or ["acp-runtime"]), "serve", "--data", ".cache/python"],
    stdin=subprocess.PIPE,
    stdout=subprocess.PIPE,
)
ids = itertools.count(1)


def send(method, **params):
    request_id = next(ids)
    runtime.stdin.write(json.dumps({"id": request_id, "method": method, "params": params}).encode() + b"\n")
    runtime.stdin.flush()
    return request_id


def call(method, **params):
    """Handles events until this request's response comes."""
    request_id = send(method, **params)
    for line in runtime.stdout:
        frame = json.loads(line)
        if "type" in frame:
            on_event(frame)
        elif frame["error"]:
            sys.exit(frame["error"]["message"])
        elif frame["id"] == request_id:
            return frame["result"]
    sys.exit(f"the runtime exited with {runtime.wait()}")


def on_event(event):
    if event.get("method") == "session/update":
        update = event["params"]["update"]
        if update["sessionUpdate"] == "agent_message_chunk":
            print(update["content"].get("text", ""), end="", flush=True)
    elif event.get("method") == "session/request_permission":
        option = next(option for option in event["params"]["options"] if option["kind"] == "allow_once")
        outcome = {"outcome": "selected", "optionId": option["optionId"]}
        send("acpRespond", agentId=event["agentId"], id=event["id"], result={"outcome": outcome})


call("subscribe", events=["acpNotification", "acpAgentRequest"])
call("start", agentId="main", launch={"engine": "demo"})
session = call("sessionNew", agentId="main", cwd=os.getcwd())
prompt = [{"type": "text", "text": "What is in this directory?"}]
result = call("prompt", agentId="main", sessionId=session["sessionId"], prompt=prompt)
print(f"\n[{result['stopReason']}]")
runtime.stdin.close()
sys.exit(runtime.wait())
