"""Calendar dates by their spelling, for languages whose spaCy pipelines tag none. The lists are model-written."""

import re
from collections.abc import Sequence

from fairseq_neurons.linguistics.patterns import NO, YES, bare

_NAMES = {
    "de": "januar jänner februar märz april mai juni juli august september oktober november dezember "
    "montag dienstag mittwoch donnerstag freitag samstag sonnabend sonntag heute gestern vorgestern übermorgen",
    "es": "enero febrero marzo abril mayo junio julio agosto septiembre setiembre octubre noviembre diciembre "
    "lunes martes miércoles jueves viernes sábado domingo hoy ayer anteayer",
    "fr": "janvier février mars avril mai juin juillet août septembre octobre novembre décembre "
    "lundi mardi mercredi jeudi vendredi samedi dimanche aujourd'hui hier avant-hier demain après-demain",
    "ru": "январь января январе февраль февраля феврале март марта марте апрель апреля апреле май мая мае "
    "июнь июня июне июль июля июле август августа августе сентябрь сентября сентябре октябрь октября октябре "
    "ноябрь ноября ноябре декабрь декабря декабре понедельник вторник четверг пятница пятницу суббота субботу "
    "воскресенье сегодня вчера завтра",
}
LANGUAGES = tuple(_NAMES)
_YEAR_OR_WHOLE_DATE = re.compile(r"(1\d|20)\d\d([-–/]\d{2,4})*|\d\d?[./]\d\d?[./]\d{4}")
_DAY = re.compile(r"(0?[1-9]|[12]\d|3[01])(er|º|°)?")
_LINKS = ("de", "del")  # as in "3 de mayo de 1999"


def dates(language: str, words: Sequence[str]) -> list[str]:
    """Months, days of the week, years from 1000 to 2099, and the day's number before a month."""
    names = _NAMES[language].split()
    spelled = [re.sub("^d'", "", bare(word).replace("’", "'")).lower() for word in words]
    found = [word in names or _YEAR_OR_WHOLE_DATE.fullmatch(word) is not None for word in spelled]
    unlinked = [place for place, word in enumerate(spelled) if word not in _LINKS and any(map(str.isalnum, word))]
    for place, following in zip(unlinked, unlinked[1:], strict=False):
        is_day = spelled[following] in names and _DAY.fullmatch(spelled[place]) is not None
        if found[following] and (found[place] or is_day):
            found[place:following] = [True] * (following - place)
    return [YES if is_date else NO for is_date in found]
