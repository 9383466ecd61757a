"""mBART, whose tags end a sentence, and mBART-50, whose tags start one."""

from fairseq_neurons.model.loading.importing import symbols
from fairseq_neurons.model.loading.importing.conversion import ConvertedModel
from fairseq_neurons.model.loading.importing.families.bart import weights_and_settings
from fairseq_neurons.model.loading.importing.record import Imported, Tagging
from fairseq_neurons.model.loading.importing.repository import Repository

TOKENIZERS = ("MBartTokenizer", "MBart50Tokenizer")

_LANGUAGES = (  # in the order of their tags, which follow the last piece
    "ar_AR cs_CZ de_DE en_XX es_XX et_EE fi_FI fr_XX gu_IN hi_IN it_IT ja_XX kk_KZ ko_KR lt_LT lv_LV my_MM ne_NP nl_XX "
    "ro_RO ru_RU si_LK tr_TR vi_VN zh_CN af_ZA az_AZ bn_IN fa_IR he_IL hr_HR id_ID ka_GE km_KH mk_MK ml_IN mn_MN mr_IN "
    "pl_PL ps_AF pt_XX sv_SE sw_KE ta_IN te_IN th_TH tl_XX uk_UA ur_PK xh_ZA gl_ES sl_SI"
)
_OF_THE_FIRST = 25


def convert(repository: Repository) -> ConvertedModel:
    config = repository.config
    pieces = _pieces(repository)
    languages = [name for name in _LANGUAGES.split() if name in pieces.ids]
    if len(languages) > _OF_THE_FIRST:
        tagging = Tagging(before_source=["{source}"], before_target=["{target}"])
    else:
        tagging = Tagging(after_source=["{source}"], decoder_start="{target}")
    fixed = (config.get("forced_bos_token_id"), config.get("decoder_start_token_id"))  # if tuned for one target
    vocabulary = symbols.Symbols.of(pieces.ids, config["vocab_size"])
    weights, settings = weights_and_settings(repository, vocabulary, norm_first=True)
    record = Imported(
        name=repository.name,
        settings=settings,
        codes=pieces.codes,
        sources=sorted(languages),
        targets=[name for name in languages if pieces.ids[name] in fixed] or sorted(languages),
        tagging=tagging,
        tags=[*dict.fromkeys([*pieces.tags, *languages]), *vocabulary.unused],
    )
    return ConvertedModel(record, weights, vocabulary, vocabulary)


def _pieces(repository: Repository) -> symbols.Pieces:
    if repository.has(symbols.TOKENIZER):
        return symbols.from_tokenizer_file(repository)
    pieces = symbols.from_fairseqs_sentencepiece(repository)
    languages = _LANGUAGES.split()
    has_room_for_all = repository.config["vocab_size"] > len(pieces.ids) + len(languages)
    pieces = pieces.with_tags([*(languages if has_room_for_all else languages[:_OF_THE_FIRST]), "<mask>"])
    return symbols.with_added_tokens(pieces, repository)
