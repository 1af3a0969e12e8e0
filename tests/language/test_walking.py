from typing import get_args

from educe.language.ir import rulebase as ir
from educe.language.ir import walking
from educe.language.ir.folding import Fold

A, B, C, D = (ir.Literal(slot, ()) for slot in range(1, 5))


def test_every_kind_of_node_can_be_walked():
    assert set(walking._PARTS) == set(get_args(ir.Node))


def test_the_fold_keeps_the_order_and_stays_out_of_exceptions():
    fold = Fold(
        lambda node: str(node.slot),
        lambda items: f"all({' '.join(items)})",
        lambda least, items: f"{least}of({' '.join(items)})",
        lambda node: "unopposed",
    )
    assert fold.of(ir.Unless(ir.All((A, ir.AtLeast(1, (B, C)))), D)) == "all(all(1 1of(2 3)) unopposed)"


def test_the_fold_stops_where_its_interpreter_does():
    seen = []
    assert not Fold(seen.append, all, None, None).of(ir.All((A, B)))
    assert seen == [A]
