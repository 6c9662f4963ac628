"""The small invented data on which components are checked."""

from itertools import product

from factkit.data import NOT_ENOUGH_INFO, REFUTES, SUPPORTS, Evidence, Example, Task

_PAGES = {
    "Harbour": (
        "The harbour shelters fishing boats from winter storms.",
        "Large ships bring grain and timber to the harbour every week.",
        "A tall lighthouse guides the sailors home at night.",
    ),
    "Lighthouse": (
        "The lighthouse was built of granite in 1874.",
        "Its keeper climbs the narrow stairs and cleans the lamp.",
    ),
    "Orchard": (
        "Farmers grow apples and pears in the old orchard.",
        "Bees carry pollen between the trees in spring.",
        "The café beside the gate does not sell cider, although many visitors ask for it after a long walk.",
    ),
    "Library": (
        "The library lends books to students and teachers.",
        "It closes early on Sundays.",
    ),
}
_LINKS = {"Harbour:2": ("Lighthouse",)}

CORPUS = tuple(
    Evidence(text, title, f"{title}:{number}", links=_LINKS.get(f"{title}:{number}", ()))
    for title, texts in _PAGES.items()
    for number, text in enumerate(texts)
)
TEXTS = tuple(f"{first.text} {second.text}" for first, second in product(CORPUS, repeat=2))
UNSEEN_TEXT = "Zyxq 九 vrrpt?"

CLASSIFICATION = Task()
CLAIMS = (
    Example("1", "The harbour protects small boats from storms.", CORPUS[:1], SUPPORTS, (("Harbour:0",),)),
    Example("2", "The lighthouse is wooden.", CORPUS[1:5], REFUTES, (("Lighthouse:0",),)),
    Example("3", "Farmers earn more money from the orchard than from cattle.", CORPUS[5:8], NOT_ENOUGH_INFO),
    Example("4", "Students can borrow books from the library.", CORPUS[8:], SUPPORTS, (("Library:0",),)),
    Example("5", "The village has a famous doctor.", (), NOT_ENOUGH_INFO),
)

MULTIPLE_CHOICE = Task(("0", "1"), multiple_choice=True)
ARGUMENTS = (
    Example(
        "6",
        "The town should repair the harbour.",
        CORPUS[:1],
        "0",
        choices=("boats are important for the economy", "nobody in the town needs a boat to earn money"),
    ),
    Example(
        "7",
        "The library deserves a larger budget.",
        CORPUS[8:],
        "1",
        choices=("students do not read books", "students read books"),
    ),
)
