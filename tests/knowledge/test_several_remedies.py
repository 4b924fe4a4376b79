from stethos_knowledge.advisor import Advisor
from stethos_knowledge.graph import Graph


def entity(identifier, entity_class, name, *links):
    return [(identifier, *pair) for pair in (("class", entity_class), ("name", name), *links)]


def test_a_second_cause_or_action_does_not_run_into_the_first():
    links = [("caused_by", "dry"), ("caused_by", "grit"), ("fixed_by", "flush"), ("fixed_by", "swap")]
    graph = Graph(
        [
            *entity("leak", "phenomenon", "Leak", ("signal", "leak")),
            *entity("worn", "fault", "Worn seal", ("shows_as", "leak"), *links),
            *entity("dry", "cause", "It ran dry."),
            *entity("grit", "cause", "Grit got in"),
            *entity("flush", "maintenance_method", "Flush the line"),
            *entity("swap", "maintenance_method", "Swap the seal"),
        ]
    )
    [advice] = Advisor(graph).advise("leak")
    assert (advice.causes, advice.actions) == (
        ("It ran dry.", "Grit got in"),
        ("Flush the line", "Swap the seal"),
    )
    assert advice.cause == "Worn seal: It ran dry; Grit got in"
    assert advice.action == "Lock out first. Flush the line. Swap the seal"
