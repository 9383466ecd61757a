"""Languages as published models spell them."""

import functools


@functools.cache
def language_code(spelled: str | None) -> str | None:
    """The usual short code: zh for zh_CN, zho_Hans or cmn; es for spa_Latn; de for DE. None for what names none."""
    import langcodes

    try:
        language = langcodes.Language.get(str(spelled or "und").strip().strip("_[]"))
    except ValueError:
        return None
    code = language.prefer_macrolanguage().language
    return code if code and langcodes.tag_is_valid(code) else None


def is_chinese(spelled: str | None) -> bool:
    """Cantonese and the other languages that are written like it too."""
    from langcodes.data_dicts import MACROLANGUAGES

    code = language_code(spelled)
    return "zh" in (code, MACROLANGUAGES.get(code or ""))
