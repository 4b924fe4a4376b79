"""Changes to a graph. Each gives a new graph that has been checked against the ontology."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from stethos_common.changes import differences
from stethos_common.errors import NotFound
from stethos_knowledge.browse import values as entity_values
from stethos_knowledge.graph import Graph
from stethos_knowledge.ontology import ATTRIBUTES, INVERSES, RELATIONS, STRUCTURE, Triple
from stethos_knowledge.rules import check, tidy

_MANY_VALUED = {name for known in ATTRIBUTES.values() for name, attribute in known.items() if attribute.many}


def require(graph: Graph, entity: str) -> None:
    if entity not in graph:
        raise NotFound(f"the knowledge graph has no entity {entity!r}")


def update(graph: Graph, entity: str, values: Mapping[str, Sequence[str]], *, replace: bool = False) -> Graph:
    """Sets predicates of an entity; an empty list removes one. `replace` also removes all its others.

    A relation's inverse name, such as `part_of`, sets the links that come in.
    """
    incoming = {
        relation: values[known.inverse] for relation, known in RELATIONS.items() if known.inverse in values
    }
    own = {predicate: values[predicate] for predicate in values if predicate not in INVERSES}
    dropped = {
        (other, relation, entity) for relation in incoming for other in graph.subjects(relation, entity)
    }
    for predicate in graph.describe(entity) if replace else own:
        dropped |= {(entity, predicate, value) for value in graph.objects(entity, predicate)}
    given = {(entity, predicate, tidy(value)) for predicate in own for value in own[predicate]}
    given |= {(other, relation, entity) for relation in incoming for other in incoming[relation]}
    return check(Graph((graph.triples - dropped) | given))


def delete(graph: Graph, entity: str) -> Graph:
    """Also removes the links to it and, for an added attribute or relation, its uses."""
    require(graph, entity)
    return check(Graph(_without(graph.triples, {entity}, graph)))


def merge(graph: Graph, imported: Mapping[Triple, str]) -> Graph:
    """Adds triples, each with its place in a file. They overwrite attributes that take one value."""
    overwritten = _single_valued(imported, graph)
    return check(
        Graph([*(triple for triple in graph.triples if triple[:2] not in overwritten), *imported]), imported
    )


def difference(before: Graph, after: Graph) -> dict[str, Any]:
    added, removed = after.triples - before.triples, before.triples - after.triples
    return {"added": len(added), "removed": len(removed), "triples": len(after.triples)}


def changes(before: Graph, after: Graph) -> dict[str, Any]:
    """The entities that were `created` and `deleted`, and the `changes` of each that stays."""
    touched = sorted({subject for subject, _, _ in before.triples ^ after.triples})
    return {
        "created": [entity for entity in touched if entity not in before],
        "deleted": [entity for entity in touched if entity not in after],
        "changes": {
            entity: list(differences(entity_values(before, entity), entity_values(after, entity)))
            for entity in touched
            if entity in before and entity in after
        },
    }


def audited(before: Graph, after: Graph) -> dict[str, Any]:
    """What the audit trail keeps of a change: its size, and the triples that it removed or overwrote."""
    return difference(before, after) | {"before": sorted(before.triples - after.triples) or None}


def upgrade(old_starter: frozenset[Triple], current: frozenset[Triple], starter: Graph) -> Graph:
    """The new starter graph, with all that the plant added to, changed in or removed from the old one."""
    if old_starter == current:
        return starter
    edited = Graph(current)
    if old_starter == starter.triples:
        return edited
    added, removed = current - old_starter, old_starter - current
    overwritten = _single_valued(added | removed, edited)
    deleted = {entity for entity, _, _ in removed if entity not in edited}
    # Where the starter now uses an identifier for another class, the plant's entity stays.
    deleted |= {e for e in starter if e in edited and edited.value(e, "class") != starter.value(e, "class")}
    deleted |= _left_without_a_place(starter, deleted, known={*edited, *(each[0] for each in old_starter)})
    fresh = (triple for triple in starter.triples - removed if triple[:2] not in overwritten)
    triples = {*_without(fresh, deleted, starter), *added}

    # What the plant built on stays, with its place in the machine, even if the starter has dropped it.
    relations = set(edited.relations())
    present = {entity for entity in starter if entity not in deleted}
    needed = [
        end for subject, predicate, value in added for end in (subject, value)[: 1 + (predicate in relations)]
    ]
    while needed:
        if (entity := needed.pop()) in present:
            continue
        present.add(entity)
        for predicate, values in edited.describe(entity).items():
            triples.update((entity, predicate, value) for value in values)
            needed += values if predicate in relations else []
        for relation in STRUCTURE.values():
            triples.update((whole, relation, entity) for whole in edited.subjects(relation, entity))
            needed += edited.subjects(relation, entity)
    return Graph(triples)


def _left_without_a_place(starter: Graph, deleted: set[str], known: set[str]) -> set[str]:
    """What is new in the starter but belongs only to what the plant deleted, like a fault of that part."""
    gone = set(deleted)
    # From the top down, so that each level sees what has gone above it.
    for entity_class in (*STRUCTURE, "fault", "cause", "method", "phenomenon"):
        for entity in set(starter.of_class(entity_class)) - known:
            relations = [STRUCTURE[entity_class]] if entity_class in STRUCTURE else RELATIONS
            above = {whole for relation in relations for whole in starter.subjects(relation, entity)}
            above.update(starter.objects(entity, "occurs_in"))
            if above and above <= gone:
                gone.add(entity)
    return gone - deleted


def _single_valued(triples: Iterable[Triple], graph: Graph) -> set[tuple[str, str]]:
    many = _MANY_VALUED.union(graph.relations())
    return {(subject, predicate) for subject, predicate, _ in triples if predicate not in many}


def _without(triples: Iterable[Triple], entities: set[str], graph: Graph) -> list[Triple]:
    relations = set(graph.relations())
    predicates = entities & {*graph.of_class("attribute"), *graph.of_class("relation")}
    return [
        (subject, predicate, value)
        for subject, predicate, value in triples
        if not (
            subject in entities or predicate in predicates or (predicate in relations and value in entities)
        )
    ]
