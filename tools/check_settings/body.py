"""Goes through the statements of one module or function. Every branch is taken, and every loop runs once."""

import ast
import re
from dataclasses import dataclass
from typing import TYPE_CHECKING

from . import roots
from .library import call_function, call_method
from .lookups import ANY_STEPS
from .places import Place
from .values import (
    ANY_KEY,
    NOTHING,
    Bag,
    Definition,
    Instance,
    Literal,
    Row,
    Scope,
    Table,
    Text,
    Values,
    bag,
    combinations,
    elements,
    entries,
    joined,
    just,
    only,
    union,
)

if TYPE_CHECKING:
    from .program import Program

PATH_LIKE = re.compile(r"[\w.-]+")


@dataclass
class Body:
    program: "Program"
    scope: Scope
    file: str
    is_class: bool = False
    result: Values = NOTHING
    """What it returns, or the iterable of what it yields."""

    def run(self, statements: list[ast.stmt]) -> None:
        for statement in statements:
            self._execute(statement)

    def _execute(self, node: ast.AST) -> None:
        match node:
            case ast.expr():
                self.evaluate(node)
            case ast.Assign():
                value = self.evaluate(node.value)
                for target in node.targets:
                    self._assign(target, value)
            case ast.AnnAssign():
                declared, value = self.program.declared(node.annotation, self.scope), self.evaluate(node.value)
                self.program.lookups.store(declared, value)
                # The default of a dataclass's field says nothing of what its instances hold.
                self._assign(node.target, declared if self.is_class else declared | value)
            case ast.AugAssign():
                self._assign(node.target, self._operate(node.op, node.target, node.value))
            case ast.Return():
                self.result |= self.evaluate(node.value)
            case ast.If():
                self.evaluate(node.test)
                self._either(node.body, node.orelse, self._known_if(node.test))
            case ast.For():
                self._assign(node.target, elements(self.evaluate(node.iter)))
                self._either(node.body, node.orelse, {})
            case ast.FunctionDef() | ast.AsyncFunctionDef() | ast.ClassDef():
                definition = Definition(node, self.scope, self.file)
                self.scope[node.name] = just(definition)
                if not self.is_class:
                    self.program.unvisited.append(definition)
            case ast.ImportFrom():
                for alias in node.names:
                    self.scope[alias.asname or alias.name] = self.program.imported(self.file, node, alias.name)
            case _:
                for child in ast.iter_child_nodes(node):
                    self._execute(child)

    def _known_if(self, test: ast.expr) -> dict[str, Values]:
        """Under `if name in (...)` or `if name == ...`, the name is one of those."""
        match test:
            case ast.Compare(left=ast.Name(id=name), ops=[ast.In()], comparators=[ast.Tuple() as choices]):
                return {name: elements(self.evaluate(choices))}
            case ast.Compare(left=ast.Name(id=name), ops=[ast.Eq()], comparators=[ast.Constant() as choice]):
                return {name: self.evaluate(choice)}
        return {}

    def _either(self, one: list[ast.stmt], other: list[ast.stmt], known_in_one: dict[str, Values]) -> None:
        names = self.scope.maps[0]
        names.update({name: self.scope.get(name, NOTHING) for name in known_in_one})
        before = dict(names)
        names.update(known_in_one)
        self.run(one)
        after_one = dict(names)
        names.update(before)
        self.run(other)
        for name, value in after_one.items():
            if value is not names[name]:
                names[name] |= value

    def _assign(self, target: ast.expr, value: Values) -> None:
        match target:
            case ast.Name():
                self.scope[target.id] = value
            case ast.Tuple() | ast.List():
                rows = [row for row in only(Row, value) if len(row.items) == len(target.elts)]
                unordered = elements(value - frozenset(only(Row, value)))
                for index, part in enumerate(target.elts):
                    self._assign(part, unordered | union(row.items[index] for row in rows))
            case ast.Subscript():
                self.program.lookups.store(self.evaluate(target), value)
                if isinstance(target.value, ast.Name) and only(Table, self.evaluate(target.value)):
                    self.scope[target.value.id] |= just(Table(((self.evaluate(target.slice), value),)))

    def evaluate(self, node: ast.AST | None) -> Values:
        match node:
            case None:
                pass
            case ast.Name():
                return self.scope.get(node.id, NOTHING)
            case ast.Constant():
                if isinstance(node.value, str) and PATH_LIKE.fullmatch(node.value):
                    return just(Text(((node.value, Literal(self.file, node.lineno, node.col_offset)),)))
            case ast.Call():
                return self._call(node)
            case ast.Attribute():
                return union(self.program.attribute(owner, node.attr) for owner in self.evaluate(node.value))
            case ast.Subscript():
                return self._subscript(node)
            case ast.Tuple() | ast.List() | ast.Set():
                return self._rows(node.elts)
            case ast.Dict():
                return self._table(node)
            case ast.JoinedStr():
                return joined([self.evaluate(part) for part in node.values])
            case ast.FormattedValue() | ast.Await():
                return self.evaluate(node.value)
            case ast.BoolOp():
                return union(map(self.evaluate, node.values))
            case ast.IfExp():
                self.evaluate(node.test)
                return self.evaluate(node.body) | self.evaluate(node.orelse)
            case ast.BinOp():
                return self._operate(node.op, node.left, node.right)
            case ast.Compare():
                self._compare(node)
            case ast.NamedExpr():
                self._assign(node.target, self.evaluate(node.value))
                return self.scope[node.target.id]
            case ast.ListComp() | ast.SetComp() | ast.GeneratorExp():
                return bag(self._inside(node.generators).evaluate(node.elt))
            case ast.DictComp():
                inside = self._inside(node.generators)
                return just(Table(((inside.evaluate(node.key), inside.evaluate(node.value)),)))
            case ast.Yield():
                self.result |= bag(self.evaluate(node.value))
            case ast.YieldFrom():
                self.result |= bag(elements(self.evaluate(node.value)))
            case ast.Lambda():
                definition = Definition(node, self.scope, self.file)
                self.program.unvisited.append(definition)
                return just(definition)
            case _:
                for child in ast.iter_child_nodes(node):
                    self.evaluate(child)
        return NOTHING

    def _inside(self, loops: list[ast.comprehension]) -> "Body":
        inside = Body(self.program, self.scope.new_child(), self.file)
        for loop in loops:
            inside._assign(loop.target, elements(inside.evaluate(loop.iter)))
            for condition in loop.ifs:
                inside.evaluate(condition)
        return inside

    def _rows(self, items: list[ast.expr]) -> Values:
        choices: list[list[tuple[Values, ...]]] = []
        unordered = NOTHING
        for item in items:
            if isinstance(item, ast.Starred):
                spread = self.evaluate(item.value)
                choices.append([row.items for row in only(Row, spread)] or [(ANY_STEPS,)])
                unordered |= elements(spread - frozenset(only(Row, spread)))
            else:
                choices.append([(self.evaluate(item),)])
        return frozenset(map(Row, combinations(choices))) | bag(unordered)

    def _table(self, node: ast.Dict) -> Values:
        own: list[tuple[Values, Values]] = []
        for key, value in zip(node.keys, node.values, strict=True):
            if key is None:
                own += entries(self.evaluate(value)) or [(ANY_KEY, NOTHING)]
            else:
                own.append((self.evaluate(key), self.evaluate(value)))
        return just(Table(tuple(own)))

    def _operate(self, operator: ast.operator, left: ast.expr, right: ast.expr) -> Values:
        one, other = self.evaluate(left), self.evaluate(right)
        if isinstance(operator, ast.Add) and only(Text, one | other):
            return joined([one, other])
        if isinstance(operator, ast.BitOr):
            return one | other
        return bag(elements(one | other))

    def _compare(self, node: ast.Compare) -> None:
        left, right, *_ = [self.evaluate(side) for side in (node.left, *node.comparators)]
        if isinstance(node.ops[0], ast.In | ast.NotIn):
            self.program.lookups.key(frozenset(p for p in only(Place, right) if p.kind == "object"), left)
            right = elements(right)
        if isinstance(node.comparators[0], ast.Constant | ast.Tuple):
            self.program.lookups.compare(left, right)

    def _subscript(self, node: ast.Subscript) -> Values:
        owner, key = self.evaluate(node.value), self.evaluate(node.slice)
        if isinstance(node.slice, ast.Slice):
            return bag(elements(owner))
        found = [self.program.lookups.key(owner, key), *(each.items for each in only(Bag, owner))]
        index = node.slice.value if isinstance(node.slice, ast.Constant) else None
        for row in only(Row, owner):
            found += row.items[index : index + 1] if isinstance(index, int) else row.items
        for instance in only(Instance, owner):
            if getattr(instance.of.node, "name", "") == "Config":
                found.append(self.program.lookups.path(roots.EVERYTHING, key))
            else:
                methods = self.program.attribute(instance, "__getitem__")
                found += (self.program.call(method, [key], {}) for method in methods)
        return union(found)

    def _call(self, node: ast.Call) -> Values:
        arguments = [
            elements(self.evaluate(each.value)) if isinstance(each, ast.Starred) else self.evaluate(each)
            for each in node.args
        ]
        keywords = {each.arg or "": self.evaluate(each.value) for each in node.keywords}
        found = NOTHING
        if isinstance(node.func, ast.Attribute):
            owners = self.evaluate(node.func.value)
            callees = union(self.program.attribute(owner, node.func.attr) for owner in owners)
            found = call_method(self.program.lookups, owners, node.func.attr, arguments) if owners else NOTHING
        else:
            name = node.func.id if isinstance(node.func, ast.Name) else ""
            if (result := call_function(self.program.lookups, name, arguments)) is not None:
                return result
            if name == "map":
                items = [elements(each) for each in arguments[1:]]
                return bag(union(self.program.call(callee, items, {}) for callee in arguments[0]))
            callees = self.evaluate(node.func)
        return found | union(self.program.call(callee, arguments, keywords) for callee in callees)
