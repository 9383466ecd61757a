"""ask_explorer.py FLAGS...: start the explorer, have it translate a sentence with an edit, and stop it."""

import json
import signal
import subprocess
import sys
import urllib.request

QUESTION = {
    "model": "model",
    "text": "The mayor opened the bridge.",
    "edits": [{"op": "set", "site": "encoder", "unit": 7, "value": 5, "words": [1]}],
}


def ask(url: str) -> dict:
    address, _, token = url.partition("?token=")
    headers = {"Authorization": f"token {token}"}
    request = urllib.request.Request(f"{address}api/translation", json.dumps(QUESTION).encode(), headers)
    without_proxy = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    with without_proxy.open(request) as response:
        return json.load(response)


def main() -> None:
    command = ["fairseq-neurons-explore", *sys.argv[1:], "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as explorer:
        try:
            url = next(line.strip() for line in explorer.stdout or () if "?token=" in line)
            answer = ask(url)
        finally:
            explorer.send_signal(signal.SIGTERM)
    for side in ("untouched", "edited"):
        print(f"{side}: {answer[side]['line']}")


if __name__ == "__main__":
    main()
