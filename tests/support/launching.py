"""Several processes, as `accelerate launch` starts them. Run as a script, each follows a JSON list of commands."""

import json
import os
import socket
import subprocess
import sys
from pathlib import Path


def launch(*arguments, **options):
    """Despite its name, --multi_gpu is also how Accelerate starts several processes on a CPU."""
    with socket.socket() as free:
        free.bind(("127.0.0.1", 0))
        port = free.getsockname()[1]
    command = [sys.executable, "-m", "accelerate.commands.launch", "--multi_gpu", "--num_processes=2"]
    environment = os.environ | {"OMP_NUM_THREADS": "1"}
    arguments = [*command, f"--main_process_port={port}", *map(str, arguments)]
    done = subprocess.run(arguments, env=environment, capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stderr[-4000:]
    return done


if __name__ == "__main__":
    from timespot.cli import main
    from timespot.research.training.processes import start_accelerator

    accelerator = start_accelerator()
    for command in json.loads(Path(sys.argv[1]).read_text()):
        if command[0] in ("train", "predict") or accelerator.is_main_process:
            try:
                main(command)
            except SystemExit as stop:
                assert not stop.code, command
        accelerator.wait_for_everyone()
