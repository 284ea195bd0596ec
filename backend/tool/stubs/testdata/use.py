import ast
import doctest
import importlib
import inspect
import json
import os
import pathlib
import unittest
from typing import Any, Dict, List, Literal, Union, get_args, get_type_hints

import draftbox_tools
from draftbox_tools import ToolDenied, ToolError, ToolFailed, ToolServerDown, call, hostile, my_shop, text_of

expected = json.loads(pathlib.Path("expected.json").read_bytes())
check = unittest.TestCase()

calls = [["my-shop", "unstructured"]]
for name in draftbox_tools.__all__:
    path = pathlib.Path(draftbox_tools.__path__[0], name + ".py")
    if not path.exists():
        continue
    nodes = list(ast.walk(ast.parse(path.read_bytes(), feature_version=(3, 9))))
    check.assertLessEqual({ast.unparse(node.func) for node in nodes if isinstance(node, ast.Call)}, {"TypedDict", "_call"})
    module = importlib.import_module("draftbox_tools." + name)
    for member in list(vars(module).values()):
        if getattr(member, "__module__", None) != module.__name__:
            continue
        get_type_hints(member, vars(module))
        check.assertEqual(doctest.DocTestParser().get_examples(member.__doc__ or ""), [])
        if inspect.isfunction(member) and member is not my_shop.unstructured:
            parameters = inspect.signature(member).parameters.values()
            answer = member(**{each.name: "x" for each in parameters if each.kind is each.KEYWORD_ONLY})
            sent = json.loads(text_of(answer)) if isinstance(answer, list) else answer
            calls.append([sent["server"], sent["tool"]])
            if member is hostile.keys:
                check.assertCountEqual(sent["arguments"], expected["keys"])
check.assertCountEqual(calls, expected["calls"])
check.assertCountEqual(hostile.KeysOutput.__optional_keys__, expected["keys"])
check.assertCountEqual(get_args(get_type_hints(hostile.pick)["one"]), expected["texts"])

hints = get_type_hints(my_shop.place_order)
item = my_shop.PlaceOrderLineItem
for name, hint in {
    "from_": str,
    "items": List[item],
    "speed": Literal["slow", "fast", 3, True, None],
    "note": Union[str, None],
    "tags": Dict[str, int],
    "next": my_shop.PlaceOrderInput,
    "loop": Any,
    "return": my_shop.PlaceOrderOutput,
}.items():
    check.assertEqual(hints[name], hint)
check.assertEqual((item.__required_keys__, item.__optional_keys__), ({"sku"}, {"parts"}))
check.assertEqual(inspect.getdoc(my_shop.place_order), "Places an order.\n\nfrom_: Who pays.")
check.assertRaises(TypeError, my_shop.place_order, items=[])
check.assertRaises(TypeError, my_shop.place_order, from_="me", items=[], sped="fast")

payer = "é😀" * 100_000
sent = my_shop.place_order(from_=payer, items=[], note=None)
check.assertEqual(sent["arguments"], {"from": payer, "items": [], "note": None})
check.assertEqual(call("any", "thing")["structuredContent"]["tool"], "thing")


def refusal(code):
    return {"error": {"code": code, "message": "why", "hint": "how"}}


for reply, kind, message in [
    (refusal("denied_by_policy"), ToolDenied, "^my-shop.echo: why\nhow$"),
    (refusal("tool_server_failed"), ToolServerDown, "why"),
    (refusal("tool_timeout"), ToolServerDown, "why"),
    (refusal("too_large"), ToolError, "why"),
    ({"result": {"isError": True, "content": [{"type": "text", "text": "out of stock"}]}}, ToolFailed, "out of stock"),
    ("hang up", ToolServerDown, "did not answer"),
]:
    with check.assertRaisesRegex(ToolError, message) as caught:
        my_shop.echo(reply=reply)
    check.assertIs(type(caught.exception), kind)
check.assertRaises(ToolFailed, my_shop.unstructured)
os.environ["DRAFTBOX_TOOLS_SOCKET"] += ".gone"
check.assertRaises(ToolServerDown, my_shop.echo)
