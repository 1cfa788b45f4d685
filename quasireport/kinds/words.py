"""Kinds of word in a column's name. They support what the values show, and never settle a kind by themselves."""

import re
import unicodedata
from functools import lru_cache

_WORD = re.compile(r"[A-ZА-ЯЁ]+(?![a-zа-яё])|[A-ZА-ЯЁ]?[a-zа-яё]+|\d+|[^\W\d_]+|%")


@lru_cache(maxsize=4096)
def words_of(name: str) -> tuple[str, ...]:
    """In lower case: survTime, surv_time and 'Surv. time' all give surv and time."""
    return tuple(word.casefold() for word in _WORD.findall(unicodedata.normalize("NFKC", name)))


class Vocabulary:
    """Words of one meaning, given as regular expressions with spaces between them."""

    def __init__(self, patterns: str) -> None:
        self._pattern = re.compile("|".join(patterns.split()))

    def has(self, word: str) -> bool:
        return self._pattern.fullmatch(word) is not None

    def within(self, name: str) -> bool:
        return any(map(self.has, words_of(name)))

    def ends(self, name: str) -> bool:
        """Whether the last word is one of these. It says what a name is of: 'school size' is a size."""
        return any(map(self.has, [word for word in words_of(name) if not word.isdecimal()][-1:]))

    def covers(self, name: str) -> bool:
        """Whether the name has no other word."""
        words = [word for word in words_of(name) if not word.isdecimal()]
        return bool(words) and all(map(self.has, words))


DURATION = Vocabulary(
    r".*times? time.* dur(at.*)? .*(day|week|month|year|hour)s? wks? yrs? mos? hrs? spell tenure "
    r"surv.* life(span|length)? longevity follow.* fu t tt[a-z] os [pdre]fs onset latency cycles t?stop exit "
    r"врем.* срок.* длительн.* дн(и|ей) недел.* месяц.* .*(時間|期間|日数|月数|年数)"
)
CALENDAR = Vocabulary(
    r".*time .*date .*(day|week|month|year|hour|quarter)s? yr wk qtr t period wave visit occasion session round age "
    r"дата врем.* год месяц недел.* день период визит возраст .*(年|月|日|週|時間|時点|年度|年齢)"
)
FOLLOW_UP = Vocabulary(r"(fu|s|surv|[dr]|[pr]fs|os)?time surv.* follow.*")
START = Vocabulary(r"t?start.* .*entry enter begin.* начал.* .*開始.*")

CENSORING = Vocabulary(r"r?cens(or.*|ur.*)? cnsr цензур.* .*打ち?切.*")
STATUS = Vocabulary(r".*status .*stat event.* delta outcome observed статус событ.* исход .*(イベント|転帰|状態)")
ENDING = Vocabulary(
    r"death.* dead died? deceased mort(ality)? fail(ed|ure)? rel(aps.*)? recur.* progress.* remission reject.* "
    r"(re?)?infe?ct(ed|ion)? tumou?r (re)?arrest.* recid.* churn.* attrition default.* cancel.* lapsed? quit dropout "
    r"recovered discharged broken? ended умер.* смерт.* рецидив отказ.* отток .*(死亡|再発|故障|解約)"
)
LASTING = Vocabulary(r"censored alive living surviv(ed|ing|or) active ongoing running working жив.* 生存 .*打ち?切.*")

TRIALS = Vocabulary(
    r"n m n?tot(al)? n?trials? n?tested tests n?exposed (at)?risk attempt(s|ed) examined inspected sampled treated "
    r"denom(inator)? sown planted sent shots applicants applications всего испытан.* попыт.* .*(試行|総数|検査)数?"
)
SIZE = Vocabulary(
    r".*size num(ber)? count cases subjects patients animals insects seeds eggs items числ.* .*(個体|人)数"
)
SUCCESSES = Vocabulary(
    r"[yrkxsd] n?succ.* n?correct n?cases? n?events? incidence n?dead deaths died killed n?pos(itives?)? yes "
    r"(af|in)fected diseased germ.* hatched surviv.* alive respon(ded|ders|ses) hits made wins won pass(ed|es) "
    r"accepted admitted approved defect.* n?fail.* clicks conver.* opened успех.* погиб.* .*(成功|死亡|陽性|不良)数?"
)
OPPOSITES = [
    (Vocabulary(one), Vocabulary(other))
    for one, other in (
        (r"n?succ.* pass(ed|es)? успех.* 成功数?", r"n?fail.* неудач.* 失敗数?"),
        (r"n?dead died deaths killed погиб.* 死亡数?", r"n?alive surviv(ed|ors) выжи.* 生存数?"),
        (r"n?cases?", r"n?controls? noncases"),
        (r"accepted admitted approved", r"declined rejected denied refused"),
        (r"n?pos(itives?)? 陽性数?", r"n?neg(atives?)? 陰性数?"),
        (r"correct hits", r"incorrect wrong misses"),
        (r"wins won", r"losses lost"),
        (r"yes да", r"no нет"),
    )
]

SHARE = Vocabulary(
    r".*share prop(ortion)? frac(tion)? pct perc(ent.*)? % rate p prob(ability)? accuracy confidence agreement yield "
    r"cover(age)? prevalence purity efficiency occupancy utili[sz]ation turnout дол[яи] процент .*(率|割合)"
)
RATING = Vocabulary(
    r"rat(ing|ed) stars? grade stage likert satisf.* agree.* sever.* quality pain score scale level rank "
    r".*ness opinion оценка балл стадия степень .*(評価|満足度|段階)"
)
COUNT = Vocabulary(r"n n[ou]m?(ber)? count [a-z]{2,}[^su]s children size числ.* количеств.* .*数")
MONEY = Vocabulary(
    r"amount amt .*costs? .*claims? spen[dt].* expen[ds].* .*paid pay(ments?|out)? gifts? donat.* revenue sales "
    r"income earn.* wages? loss(es)? price fees? charges? balance usd eur gbp dollars? rain(fall)? precip.* "
    r"сумма расход.* выплат.* доход.* убыт.* руб .*(額|費|円|料金)"
)

LABEL = Vocabulary(r"id idcode code no nr num(ber)? name key код номер .*(番号|コード)")
UNIT = Vocabulary(
    r"id subj(ect)? patient participant respond(ent)? person individual child kid pupil student "
    r"worker employee customer "
    r"client user player teacher doctor physician surgeon nurse judge rater panell?ist interviewer operator speaker "
    r"household mother mom twin pair litter brood nest herd flock animal rat mouse pig cow dog chick bird "
    r"tree plant sire dam cage pen tank school classroom firm company store shop branch farm hospital clinic "
    r"cent(er|re) institution lab(oratory)? team plot block batch lot run rep(licate)? plate tray sample "
    r"strat(um|a) "
    r"пациент испытуемый участник клиент школа класс фирма компания магазин семья партия блок "
    r"被験者 患者 顧客 学校 学級 企業 会社 店舗 世帯 施設 個体"
)
# Places, and words that as often name an ordinary category: a class may be of pupils or of cars.
PLACE = Vocabulary(
    r"state country nation region province county district municipality city town village community comm site "
    r"station zip fips class family cluster unit inst страна область район город 国 都道府県 市町村 地区"
)
_JOINED = re.compile(r"(\w+?)(id|nr|no|num|code)")
# Ordinary words also end in these letters, as acid and lipid do, so what precedes them must start like a unit's name.
_SHORTENED = Vocabulary(r"pat sub sch dist fam hh cust emp stud hosp ind obs case seq rec [cefhpsu]")


def names_unit(name: str) -> bool:
    """Whether a name is that of a subject, a school or the like, or of their labels: Subject, school_no, famID."""
    words = _unjoined(name)
    if len(words) > 1 and LABEL.has(words[-1]):
        return words[-1] == "id" or UNIT.has(words[-2]) or _SHORTENED.has(words[-2])
    return words[:1] == ["id"] or (len(words) == 1 and UNIT.has(words[0]))


def names_duration(name: str) -> bool:
    """As in 'survival months' and 'days to relapse', but not in 'day calls'."""
    first, second, *_ = *words_of(name), "", ""
    return DURATION.ends(name) or (DURATION.has(first) and second in ("to", "until", "in", "on", "of", "up", "since"))


def names_label(name: str) -> bool:
    """Whether a name ends as a label's does. So does 'lipid', and only values that never repeat settle it."""
    return re.search(r"(id|no|nr|code|key)\.?$", name, re.IGNORECASE) is not None


def names_place(name: str) -> bool:
    words = [word for word in _unjoined(name) if not LABEL.has(word)]
    return len(words) == 1 and PLACE.has(words[0])


def _unjoined(name: str) -> list[str]:
    words = [*words_of(name)]
    if len(words) == 1 and (found := _JOINED.fullmatch(words[0]) or re.fullmatch(r"(.+)(番号|コード)", words[0])):
        stem = found[1]
        return [stem, found[2]] if UNIT.has(stem) or PLACE.has(stem) or _SHORTENED.has(stem) else words
    return words
