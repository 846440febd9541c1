"""Following a project's Python as far as its syntax tree says. Nothing is imported or run.

Assignments, literals, calls of the project's own functions, and conditions and loops on known values are followed.
Whatever else depends on a condition, a loop or a library is `Unknown`.
"""

import ast
from collections.abc import Mapping, Sequence
from pathlib import PurePath
from typing import Any

from designer.importers.python import imports, operations
from designer.importers.python.built_ins import BuiltIns
from designer.importers.python.configs import Configs
from designer.importers.python.effort import Effort
from designer.importers.python.texts import Texts, named
from designer.importers.python.values import Definition, Instance, Made, Names, ProjectModule, Unknown, last_name

MAX_CALL_DEPTH = 12

_CALLED_ONCE = ("agent", "task", "crew", "llm", "tool")
_RETURNED = " returned"  # no variable can have this name
_MAY_HAVE_RETURNED = " may have returned"  # a value, under a condition that is not known


class ProjectReader:
    def __init__(self, trees: Mapping[str, ast.Module], configs: Mapping[str, Any]) -> None:
        """`configs` holds the content of the YAML files, under `agents`, `tasks` or another name."""
        self._trees = {PurePath(name): tree for name, tree in trees.items()}
        self._importers = {node: path for path, tree in self._trees.items() for node in imports.statements_in(tree)}
        self._modules: dict[PurePath, Names] = {}
        self._depth = 0
        self._effort = Effort()
        self.configs, self.texts = Configs(configs), Texts(self._effort)
        self.built_ins = BuiltIns(self._effort, self.texts, self.configs)
        self.crews: dict[ast.Call, tuple[Made, Instance | None]] = {}
        self.tasks: dict[ast.Call, list[Made]] = {}

    def read(self) -> None:
        """Finds every `Crew(...)`, also in a function that the given files never call."""
        for names in [self._module(path) for path in self._trees]:
            for found in [value for value in names.values() if isinstance(value, Definition)]:
                if not self._makes_a_new_crew(found.node):
                    continue
                made = self.call(found, [], {})
                for name, method in found.members().items() if isinstance(made, Instance) else ():
                    if self._makes_a_new_crew(method.node):
                        self.call(self.attribute(made, name), [], {})

    def _makes_a_new_crew(self, code: ast.AST) -> bool:
        calls = (node for node in ast.walk(code) if isinstance(node, ast.Call))
        return any(last_name(call.func) == "Crew" and call not in self.crews for call in calls)

    def _module(self, path: PurePath) -> Names:
        if path not in self._modules:
            self._modules[path] = {}
            self._follow(self._trees[path].body, self._modules[path])
        return self._modules[path]

    def _follow(self, statements: Sequence[ast.stmt], names: Names) -> None:
        for statement in statements:
            if _RETURNED not in names:
                self._statement(statement, names)

    def _statement(self, statement: ast.stmt, names: Names) -> None:
        self._effort.spend()
        match statement:
            case ast.FunctionDef() | ast.AsyncFunctionDef() | ast.ClassDef():
                names[statement.name] = Definition(statement, names)
            case ast.Import() | ast.ImportFrom():
                self._import(statement, names)
            case ast.Assign(targets, value):
                self._assign(targets, self.value(value, names), names)
            case ast.AnnAssign(target, _, ast.expr() as value):
                self._assign([target], self.value(value, names), names)
            case ast.AugAssign(target, operator, value):
                self._assign([target], self.value(ast.BinOp(target, operator, value), names), names)
            case ast.Expr(value):
                self.value(value, names)
            case ast.Return(ast.expr() as value):
                names[_RETURNED] = self.value(value, names)
            case ast.Try(body, _, orelse, finalbody):
                self._follow([*body, *orelse, *finalbody], names)
            case ast.With(body=body) | ast.AsyncWith(body=body) | ast.If(ast.Compare(ast.Name("__name__")), body):
                self._follow(body, names)
            case _:
                self._branch(statement, names)

    def _branch(self, statement: ast.stmt, names: Names) -> None:
        match statement:
            case ast.If(test, body, orelse) if (holds := operations.truth(self.value(test, names))) is not None:
                return self._follow(body if holds else orelse, names)
            case ast.For(target, over, body, []) if not _jumps(statement):
                if (items := operations.members(self.value(over, names))) is not None:
                    for item in items:
                        self._assign([target], item, names)
                        self._follow(body, names)
                    return None
        if isinstance(statement, ast.If | ast.For | ast.While) and self._makes_a_new_crew(statement):
            # Such as under a page's button. Whether the crew is made is not known, but what it is may be.
            for block in (statement.body, statement.orelse):
                self._effort.spend(len(names))
                inside = operations.copied(names)
                if isinstance(statement, ast.For):
                    self._forget(statement.target, inside)
                self._follow(block, inside)
        return self._forget(statement, names)

    def _forget(self, code: ast.AST, names: Names) -> None:
        """What a branch or a loop may have changed is no longer known."""
        for node in ast.walk(code):
            self._effort.spend()
            match node:
                case ast.Name(ctx=ast.Store()) | ast.Attribute(ctx=ast.Store()):
                    self._assign([node], Unknown(last_name(node)), names)
                case ast.Return(ast.expr() as value) if not (isinstance(value, ast.Constant) and value.value is None):
                    names[_MAY_HAVE_RETURNED] = True
                case ast.Subscript(ctx=ast.Store() | ast.Del()):
                    self._assign([node], Unknown(""), names)
                case ast.Call(ast.Attribute(ast.Name() | ast.Attribute() as held, name)) if name in operations.CHANGING:
                    operations.mark_unread(self.value(held, names))

    def _import(self, statement: ast.Import | ast.ImportFrom, names: Names) -> None:
        module = statement.module or "" if isinstance(statement, ast.ImportFrom) else ""
        if module.partition(".")[0] == "crewai" or module.startswith("langchain"):
            return
        importer = self._importers[statement]
        theirs = self._module(file) if (file := imports.file_of(module, importer, self._trees)) else {}
        for alias in statement.names:
            if alias.name == "*":
                names.update(theirs)
            elif alias.name in theirs:
                names[alias.asname or alias.name] = theirs[alias.name]
            elif "." not in alias.name and (file := imports.file_of(f"{module}.{alias.name}", importer, self._trees)):
                names[alias.asname or alias.name] = ProjectModule(self._module(file))

    def _assign(self, targets: Sequence[ast.expr], value: Any, names: Names) -> None:
        for target in targets:
            kept = Unknown(last_name(target)) if isinstance(value, Unknown) and not value.is_plain else value
            if isinstance(kept, Made) and not isinstance(target, ast.Subscript):
                kept.name = kept.name or last_name(target)
            match target:
                case ast.Name(name):
                    names[name] = kept
                case ast.Attribute(holder, name):
                    match self.value(holder, names):
                        case Instance(attributes=held) | Made(keywords=held):
                            held[name] = kept
                case ast.Subscript(holder, index):
                    operations.store(self.value(holder, names), self.value(index, names), kept)
                case ast.Tuple(parts):
                    fits = isinstance(value, list) and len(value) == len(parts)
                    for part, item in zip(parts, value if fits else [Unknown("")] * len(parts), strict=True):
                        self._assign([part], item, names)

    def value(self, node: ast.expr, names: Names) -> Any:
        self._effort.spend()
        match node:
            case ast.Constant(constant) if constant is None or isinstance(constant, str | int | float):
                return constant
            case ast.Name(name):
                return names.get(name, Unknown(name))
            case ast.List(items) | ast.Tuple(items):
                return self._items(items, names)
            case ast.Dict(keys, values) if all(isinstance(key, ast.Constant) for key in keys):
                return self._mapping(keys, values, names)
            case ast.JoinedStr(parts):
                inner = (part.value if isinstance(part, ast.FormattedValue) else part for part in parts)
                return self.texts.joined([named(self.value(part, names), ast.unparse(part)) for part in inner])
            case ast.BinOp(left, ast.Add(), right):
                return self._sum(self.value(left, names), self.value(right, names))
            case ast.Attribute(holder, name):
                return self.attribute(self.value(holder, names), name)
            case ast.Subscript(holder, ast.UnaryOp(ast.USub(), ast.Constant(int(from_end)))):
                return self._item(self.value(holder, names), -from_end)
            case ast.Subscript(holder, index):
                return self._item(self.value(holder, names), self.value(index, names))
            case ast.Call():
                return self._call_node(node, names)
        return self._choice(node, names)

    def _choice(self, node: ast.expr, names: Names) -> Any:
        match node:
            case ast.Await(awaited):
                return self.value(awaited, names)
            case ast.Compare(left, [operator], [right]):
                return operations.compare(self.value(left, names), operator, self.value(right, names))
            case ast.UnaryOp(ast.Not(), test) if (holds := operations.truth(self.value(test, names))) is not None:
                return not holds
            case ast.IfExp(test, body, orelse) if (holds := operations.truth(self.value(test, names))) is not None:
                return self.value(body if holds else orelse, names)
            case ast.BoolOp(operator, [*first, last]):
                for value in (self.value(part, names) for part in first):
                    if (holds := operations.truth(value)) is None or holds == isinstance(operator, ast.Or):
                        return Unknown("") if holds is None else value
                return self.value(last, names)
            case ast.ListComp(item, [ast.comprehension(target, over, [])]):
                if (items := operations.members(self.value(over, names))) is not None:
                    return [self._with(item, target, each, names) for each in items]
        return Unknown("")

    def _with(self, node: ast.expr, target: ast.expr, value: Any, names: Names) -> Any:
        inside = dict(names)
        self._effort.spend(len(inside))
        self._assign([target], value, inside)
        return self.value(node, inside)

    def _mapping(self, keys: Sequence[ast.expr | None], values: Sequence[ast.expr], names: Names) -> Names:
        mapping: Names = {}
        for key, item in zip(filter(None, keys), values, strict=True):
            operations.store(mapping, str(self.value(key, names)), self.value(item, names))
        return mapping

    def _item(self, holder: Any, index: Any) -> Any:
        if isinstance(index, str) and (mapping := self.configs.as_mapping(holder)) is not None:
            return mapping.get(index, Unknown(index))
        if isinstance(holder, list) and isinstance(index, int) and -len(holder) <= index < len(holder):
            return holder[index]
        if not isinstance(index, str):
            return Unknown("")
        return self.configs.entry(holder, index)

    def _items(self, nodes: Sequence[ast.expr], names: Names) -> list[Any]:
        items: list[Any] = []
        for node in nodes:
            value = self.value(node.value if isinstance(node, ast.Starred) else node, names)
            items += value if isinstance(node, ast.Starred) and isinstance(value, list) else [value]
        self._effort.spend(len(items))
        return items

    def _sum(self, left: Any, right: Any) -> Any:
        if isinstance(left, list) or isinstance(right, list):
            joined = [item for side in (left, right) for item in (side if isinstance(side, list) else [side])]
            self._effort.spend(len(joined))
            return joined
        return self.texts.joined([left, right]) if isinstance(left, str) or isinstance(right, str) else Unknown("")

    def attribute(self, holder: Any, name: str) -> Any:
        if isinstance(holder, Definition):
            return holder.members().get(name, Unknown(name))
        if isinstance(holder, ProjectModule):
            return holder.names.get(name, Unknown(name))
        if isinstance(holder, Made):
            return operations.attribute(holder, name)
        if not isinstance(holder, Instance):
            return Unknown(name)
        members = holder.definition.members()
        if name in ("agents", "tasks") and holder.definition.has_decorator("CrewBase"):
            marked = [key for key, member in members.items() if member.has_decorator(name.removesuffix("s"))]
            if marked:
                return [self.call(self.attribute(holder, key), [], {}) for key in marked]
        if member := members.get(name):
            bound = Definition(member.node, member.names, holder)
            return self.call(bound, [], {}) if member.has_decorator("property") else bound
        return holder.attributes.get(name, Unknown(name))

    def _call_node(self, node: ast.Call, names: Names) -> Any:
        name, arguments = last_name(node.func), self._items(node.args, names)
        keywords: Names = {}
        for keyword in node.keywords:
            value = self.value(keyword.value, names)
            keywords |= {keyword.arg: value} if keyword.arg else value if isinstance(value, dict) else {"config": value}
        holder = self.value(node.func.value, names) if isinstance(node.func, ast.Attribute) else None
        called = self.attribute(holder, name) if isinstance(node.func, ast.Attribute) else self.value(node.func, names)
        if isinstance(called, Definition):
            return self.call(called, arguments, keywords)
        if not name[:1].isupper():
            return self.built_ins.call(holder, name, arguments, keywords)
        made = Made(name, arguments, operations.copied(keywords))  # as pydantic copies them
        if name == "Crew":
            self.crews.setdefault(node, (made, owner if isinstance(owner := names.get("self"), Instance) else None))
        elif name == "Task":
            self.tasks.setdefault(node, []).append(made)
        return made

    def call(self, called: Any, arguments: list[Any], keywords: Names) -> Any:
        if not isinstance(called, Definition) or self._depth >= MAX_CALL_DEPTH:
            return Unknown("")
        self._depth += 1
        try:
            if isinstance(called.node, ast.ClassDef):
                return self._construct(called, arguments, keywords)
            if called.bound_to is None or not any(map(called.has_decorator, _CALLED_ONCE)):
                return self._enter(called, called.node, arguments, keywords)
            results = called.bound_to.results
            if called.node.name not in results:
                results[called.node.name] = self._enter(called, called.node, arguments, keywords)
            return results[called.node.name]
        finally:
            self._depth -= 1

    def _construct(self, made_of: Definition, arguments: list[Any], keywords: Names) -> Instance:
        names = dict(made_of.names)
        assignments = [node for node in made_of.node.body if isinstance(node, ast.Assign | ast.AnnAssign)]
        self._effort.spend(len(names))
        self._follow(assignments, names)
        own = {name: value for name, value in names.items() if made_of.names.get(name, names) is not value}
        instance = Instance(made_of, own | keywords)
        self.call(self.attribute(instance, "__init__"), arguments, keywords)
        return instance

    def _enter(
        self, called: Definition, node: ast.FunctionDef | ast.AsyncFunctionDef, arguments: list[Any], keywords: Names
    ) -> Any:
        if called.bound_to and not called.has_decorator("staticmethod"):
            arguments = [called.bound_to, *arguments]
        parameters = [parameter.arg for parameter in (*node.args.posonlyargs, *node.args.args)]
        defaults = zip(reversed(parameters), reversed(node.args.defaults), strict=False)
        given = {name: self.value(default, called.names) for name, default in defaults}
        by_name = dict(zip((each.arg for each in node.args.kwonlyargs), node.args.kw_defaults, strict=True))
        given |= {name: self.value(default, called.names) for name, default in by_name.items() if default}
        given |= dict(zip(parameters, arguments, strict=False)) | keywords
        if node.args.vararg:
            given[node.args.vararg.arg] = arguments[len(parameters) :]
        if node.args.kwarg:
            given[node.args.kwarg.arg] = {key: keywords[key] for key in keywords if key not in (*parameters, *by_name)}
        names = called.names | {name: Unknown(name) for name in parameters} | given
        names.pop(_RETURNED, None)
        names.pop(_MAY_HAVE_RETURNED, None)
        self._effort.spend(len(names))
        self._follow(node.body, names)
        result = Unknown("") if _MAY_HAVE_RETURNED in names else names.get(_RETURNED, Unknown(""))
        if isinstance(result, Made) and result.kind != "Crew":
            result.name = result.name or node.name
        return result


def _jumps(loop: ast.For) -> bool:
    return any(isinstance(node, ast.Break | ast.Continue) for node in ast.walk(loop))
