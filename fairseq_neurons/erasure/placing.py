"""Where each ranking is erased, and what its baselines are drawn from."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from fairseq_neurons.activations.ranking import Ranking, count_of
from fairseq_neurons.model.architectures import Site
from fairseq_neurons.runtime.errors import InputError


@dataclass(frozen=True)
class Placed:
    """A ranking, and the sites at which it is erased. One that spans sites has those of its own."""

    ranking: Ranking
    sites: tuple[str, ...]
    fitted_like: str = ""  # the ranking of directions whose baselines it shares, unless that is its site's first

    @property
    def pool(self) -> str:
        """Equal for rankings that have the same baselines."""
        like = f" like {self.fitted_like}" if self.fitted_like else ""
        return f"{self.ranking.unit}{like} at {','.join(self.sites)}"

    def sizes(self, sites: Mapping[str, Site]) -> dict[str, int]:
        """How many neurons or heads it could have ranked at each site. Sites that are erased together count once."""
        spanned = self.sites if self.ranking.sites else self.sites[:1]
        return {name: (sites[name].heads or 0) if self.ranking.heads else sites[name].width for name in spanned}

    def total(self, sites: Mapping[str, Site]) -> int:
        """What a share is a share of: the site, however few of its neurons are listed, or the ranked directions."""
        return len(self.ranking) if self.ranking.directions is not None else sum(self.sizes(sites).values())

    def count(self, amount: str, sites: Mapping[str, Site]) -> int:
        ranking = self.ranking
        total = self.total(sites)
        count = count_of(amount, total, f"{ranking.unit} of {ranking.name}")
        if count > len(ranking):
            raise InputError(
                f"{amount} is {count:,} of the {total:,} {ranking.unit}, and {ranking.name} lists only "
                f"{len(ranking):,}: give --amounts up to {len(ranking)}"
            )
        return count


def place(rankings: Sequence[Ranking], asked: str | Sequence[str] | None) -> list[Placed]:
    """Sites with commas between them are erased together. Those of a list are compared."""
    groups = [asked] if isinstance(asked, str) else list(asked or ())
    wanted = [tuple(dict.fromkeys(site.strip() for site in group.split(","))) for group in groups]
    named = [ranking.origin.site for ranking in rankings if ranking.origin.site and not ranking.sites]
    placed = []
    for ranking in rankings:
        own = ranking.origin.site
        if ranking.sites:
            placed.append(Placed(ranking, tuple(sorted(set(ranking.sites)))))
        elif not wanted:
            placed.append(Placed(ranking, (own or next(iter(named), "encoder"),)))
        else:
            fitting = [sites for sites in wanted if own in (None, *sites)] or wanted[:1]  # which is then refused
            placed += [_at(ranking, sites, renamed=len(fitting) > 1) for sites in fitting]
    for sites in wanted:
        if not any(each.sites == sites and not each.ranking.sites for each in placed):
            raise InputError(f"no ranking is for the site {','.join(sites)}: give one, or leave that site out")
    return [_among(each, placed) for each in placed]


def _at(ranking: Ranking, sites: tuple[str, ...], *, renamed: bool) -> Placed:
    if ranking.origin.site in sites:
        ranking = replace(ranking, origin=replace(ranking.origin, site=None)) if len(sites) > 1 else ranking
    return Placed(replace(ranking, name=f"{ranking.name}@{','.join(sites)}") if renamed else ranking, sites)


def _among(placed: Placed, everything: Sequence[Placed]) -> Placed:
    """Rankings of directions share their baselines only if they have as many, fitted on the same states."""
    if placed.ranking.directions is None:
        return placed
    at_its_site = [other for other in everything if other.pool == placed.pool]
    like = next(other for other in at_its_site if _fit(other.ranking) == _fit(placed.ranking))
    return placed if like is at_its_site[0] else replace(placed, fitted_like=like.ranking.name)


def _fit(ranking: Ranking) -> list[object]:
    origin = ranking.origin
    return [len(ranking), origin.text, origin.settings, origin.edits, bool(ranking.settings.get("standardize"))]
