"""Evaluate a model in Inspect: python examples/inspect_eval.py PATH [MODEL]

With no model, a script stands in for one. It needs no network, and solves only tasks/code-03.
"""

import sys

from inspect_ai import eval
from inspect_ai.model import ChatMessage, ModelOutput, ModelUsage, get_model

from canonset.adapters.inspect import task_set

FIX = """
sed -i '/except Exception:/,$d' net/retry.py
cat >> net/retry.py <<'END'
        except retry_on:
            if i == attempts - 1:
                raise
            sleep(min(base_delay * 2**i, max_delay))
END
"""


def scripted(messages: list[ChatMessage], *_: object) -> ModelOutput:
    has_acted = messages[-1].role == "tool"
    call = ("submit", {"answer": "Done."}) if has_acted else ("bash", {"command": FIX})
    output = ModelOutput.for_tool_call("mockllm", *call)
    output.usage = ModelUsage()  # Otherwise Inspect downloads a tokenizer to count with.
    return output


model = sys.argv[2] if sys.argv[2:] else get_model("mockllm/model", custom_outputs=scripted)
[log] = eval(task_set(sys.argv[1]), model=model)
for sample in log.samples or ():
    print(sample.id, sample.scores["resolved"].explanation if sample.scores else "error")
sys.exit(log.status != "success")
