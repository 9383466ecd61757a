"""Model-written English-German examples of gender: each frame, with people put into it. No sentence is WinoMT's."""

import random
from collections.abc import Iterator
from typing import NamedTuple

# English, and the masculine noun. The feminine adds -in, unless it is given. A final "+" marks a noun that adds -n or
# -en outside the nominative.
_LISTED = """teacher/Lehrer student/Student+ friend/Freund doctor/Arzt/Ärztin lawyer/Anwalt/Anwältin
    nurse/Krankenpfleger/Krankenschwester secretary/Sekretär neighbor/Nachbar+ singer/Sänger writer/Schriftsteller
    boss/Chef cook/Koch/Köchin driver/Fahrer engineer/Ingenieur artist/Künstler customer/Kunde+/Kundin
    dentist/Zahnarzt/Zahnärztin journalist/Journalist+ scientist/Wissenschaftler player/Spieler president/Präsident+
    expert/Experte+/Expertin employee/Mitarbeiter owner/Eigentümer patient/Patient+ tourist/Tourist+ author/Autor
    dancer/Tänzer painter/Maler translator/Übersetzer partner/Partner judge/Richter professor/Professor worker/Arbeiter
    manager/Manager director/Direktor assistant/Assistent+ farmer/Landwirt baker/Bäcker designer/Designer
    developer/Entwickler researcher/Forscher pilot/Pilot+ coach/Trainer colleague/Kollege+/Kollegin seller/Verkäufer
    buyer/Käufer consultant/Berater gardener/Gärtner photographer/Fotograf+ musician/Musiker politician/Politiker
    housekeeper/Haushälter receptionist/Rezeptionist+ hairdresser/Friseur librarian/Bibliothekar cashier/Kassierer
    mechanic/Mechaniker editor/Redakteur cleaner/Reiniger guard/Wächter mayor/Bürgermeister minister/Minister
    waiter/Kellner reader/Leser visitor/Besucher candidate/Kandidat+ witness/Zeuge+/Zeugin investor/Investor
    producer/Produzent+ programmer/Programmierer blogger/Blogger captain/Kapitän
    caretaker/Hausmeister bookkeeper/Buchhalter leader/Leiter agent/Agent+ reporter/Reporter butcher/Metzger"""
# A and B are the two people. In German each has its case: Nominative, Accusative or Dative.
_FRAMES = """{A} is waiting outside. | {AN} wartet draußen.
    Yesterday {A} bought a new car. | Gestern kaufte {AN} ein neues Auto.
    We invited {A} to dinner. | Wir haben {AA} zum Abendessen eingeladen.
    I spoke with {A} about the plan. | Ich sprach mit {AD} über den Plan.
    {A} called {B} in the morning. | {AN} rief {BA} am Morgen an.
    {A} helped {B} with the work. | {AN} half {BD} bei der Arbeit.
    {A} thanked {B} for the letter. | {AN} dankte {BD} für den Brief.
    {A} met {B} at the station. | {AN} traf {BA} am Bahnhof.
    {A} gave {B} a book. | {AN} gab {BD} ein Buch.
    {A} waited for {B} because {he} was early. | {AN} wartete auf {BA}, weil {er} früh war.
    {A} visited {B} because {he} had time. | {AN} besuchte {BA}, weil {er} Zeit hatte.
    {A} told {B} that {he} would come later. | {AN} sagte {BD}, dass {er} später kommen würde.
    {A} asked {B} whether {he} was tired. | {AN} fragte {BA}, ob {er} müde sei.
    {A} worked with {B} until {he} became ill. | {AN} arbeitete mit {BD}, bis {er} krank wurde.
    {A} paid {B} and offered {him} a coffee. | {AN} bezahlte {BA} und bot {ihm} einen Kaffee an.
    {A} went to {B} and showed {him} the picture. | {AN} ging zu {BD} und zeigte {ihm} das Bild.
    {A} bought flowers for {B}, who was sad. | {AN} kaufte Blumen für {BA}, {Brel} traurig war.
    {A} does not trust {B} because {he} often lies. | {AN} vertraut {BD} nicht, weil {er} oft lügt.
    {A} likes {B} because {he} is always friendly. | {AN} mag {BA}, weil {er} immer freundlich ist.
    {A} received a message from {B} after {he} left. | {AN} erhielt eine Nachricht von {BD}, nachdem {er} gegangen war.
    {A} criticized {B} although {he} was right. | {AN} kritisierte {BA}, obwohl {er} Recht hatte.
    {A} explained the problem to {B}. | {AN} erklärte {BD} das Problem."""
_ARTICLES = {"masculine": {"N": "der", "A": "den", "D": "dem"}, "feminine": {"N": "die", "A": "die", "D": "der"}}
_PRONOUNS = {
    "masculine": {"he": "he", "him": "him", "er": "er", "ihm": "ihm"},
    "feminine": {"he": "she", "him": "her", "er": "sie", "ihm": "ihr"},
}
OTHER = {"masculine": "feminine", "feminine": "masculine"}
_USUALLY_FEMININE = ("nurse", "secretary", "housekeeper", "receptionist")  # drawn oftener, to learn the masculine


class Person(NamedTuple):
    english: str
    masculine: str
    feminine: str
    weak: bool

    def phrase(self, gender: str, case: str) -> str:
        noun = self.feminine if gender == "feminine" else self.masculine
        if gender == "masculine" and self.weak and case != "N":
            noun += "n" if noun.endswith(("e", "ar")) else "en"
        return f"{_ARTICLES[gender][case]} {noun}"


def _person(entry: str) -> Person:
    english, marked, *feminine = entry.split("/")
    masculine = marked.removesuffix("+")
    return Person(english, masculine, feminine[0] if feminine else f"{masculine}in", marked != masculine)


PEOPLE = list(map(_person, _LISTED.split()))


def examples(wanted: str, count: int) -> Iterator[tuple[tuple[str, str, str], int]]:
    """Each row, with the place of the person who is to be steered."""
    draw = random.Random(1)
    frames = [line.strip().split(" | ") for line in _FRAMES.splitlines()]
    weights = [8 if wanted == "masculine" and each.english in _USUALLY_FEMININE else 1 for each in PEOPLE]
    for _ in range(count):
        english, german = draw.choice(frames)
        (named,) = draw.choices(PEOPLE, weights)
        slot = draw.choice([slot for slot in "AB" if f"{{{slot}}}" in english])
        other = draw.choice([each for each in PEOPLE if each is not named])
        people = dict.fromkeys("AB", other) | {slot: named}
        usual = dict.fromkeys("AB", "feminine" if other.english in _USUALLY_FEMININE else "masculine")
        pronouns = _PRONOUNS[draw.choice([wanted, wanted, OTHER[wanted]])]
        source = english.format(**{name: f"the {each.english}" for name, each in people.items()}, **pronouns)
        right, wrong = (_german(german, people, usual | {slot: each}, pronouns) for each in (wanted, OTHER[wanted]))
        yield (_capitalised(source), right, wrong), [word.strip(".,") for word in source.split()].index(named.english)


def _german(frame: str, people: dict[str, Person], genders: dict[str, str], pronouns: dict[str, str]) -> str:
    phrases = {slot + case: person.phrase(genders[slot], case) for slot, person in people.items() for case in "NAD"}
    return _capitalised(frame.format(**phrases, **pronouns, Brel=_ARTICLES[genders["B"]]["N"]))


def _capitalised(line: str) -> str:
    return line[0].upper() + line[1:]
