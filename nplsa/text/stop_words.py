"""Lists of words that carry no information about a post's topic."""

import re
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import msgspec

# Function words only. The published English lists also drop "fire", "bill", "world" and "ai".
ENGLISH_STOP_WORDS = """
a about above after again against ago all almost also although always am among an and another
any anybody anyone anything are aren't around as at be because been before being below between
both but by can can't cannot cant could couldn't did didn't didnt do does doesn't doesnt doing
don't dont down during each either else even ever every everyone everything few for from further
get gets getting go goes going gonna got had hadn't has hasn't have haven't having he he'd he'll
her here hers herself him himself his how however i i'd i'll i'm i've if im in into is isn't it
it'll its itself ive just let like may maybe me might more most much must my myself neither
never no nor not nothing now of off on once one only onto or other others our ours ourselves out
over own per rather really rt same shall she she'd she'll should shouldn't since so some someone
something still such than that thats the their theirs them themselves then there these they
they'd they'll they're they've this those though through thus to too toward towards under until
up upon us very via want was wasn't we we'd we'll we're we've well were weren't what whatever
when where whether which while who whom whose why will with within without won't would wouldn't
yet you you'd you'll you're you've your yours yourself yourselves
"""

URL_FRAGMENTS = "htt http https"
"""The remains of truncated links."""

GENERIC_WORDS = """
actually ain't amazing ass awesome babe baby back bad beautiful bed best better birthday bit
bitch bored boy bro call care class come coming cool crazy cute damn day days dear dinner done
dude eat feel feeling find follow followed followers following friend friends fuck fucking fun
funny girl girls give god good gotta great guess guy guys haha hahaha hahahaha happy hard hate
hell hello hey hi home hope idk ill jaja jajaja keep kkk kkkk know last life literally little
lmao lol long look looking looks lot love lunch made make makes making man mean mind miss mom
morning need new next nice night oh ok okay omg people person please pls ppl pretty put ready
real remember right said say says school see shit sleep sorry start stay stop sure take talk
tell thank thanks thing things think thinking thought time times tired today told tomorrow
tonight true try trying tweet twitter ur wait wanna watch watching way week weekend wish work
wow wtf www wwww wwwww wwwwww xd ya yeah year years yes yesterday yo
フォロー フォロワー 失礼 今日 明日 昨日 最近 本当 自分 時間 仕事 学校 友達 可愛 大丈夫 頑張
一緒 全員 毎日 大好 喜欢 今天 明天 觉得 真的 知道 朋友 时候 오늘 진짜 너무 그냥 รัก วัน คน ชอบ ค่ะ ครับ
気持 面白 思 見 言 行 来 出 入 寝 食 笑 泣 好 楽 嬉 良 悪 欲 早 多 無 知 分 使 持 待 聞 買
考 感 違 同 終 人 今 私 俺 僕 君 誰 何 方 事 時 日 気 前 後 中 上 下 他 皆 様 子 目 手 話 本 一
정말 근데 지금 이번 많이 합니다 했다 있다 있습니다 같아요
amor vida quiero gracias noche amigos gente jajajaja amo hoje quero vou kkkkk mdr ptdr trop vie
amore oggi voglio heute liebe wkwk wkwkwk banget udah gak aja follback folback selamat pagi
люблю хочу спасибо günaydın güzel seviyorum
"""
"""Words that may belong to a topic, but a topic that consists mostly of them is not reported."""

STOP_WORDS = (*ENGLISH_STOP_WORDS.split(), *URL_FRAGMENTS.split())
STOP_WORD_NAMES = frozenset(["US", "WHO", "IT"])
"""Names that are spelled like English stop words. Others in upper case are emphasis: NOT, SO."""

QUANTITY = re.compile(
    r"(?!\d[KM]$)\d[\d.,]*"
    r"(?i:st|nd|rd|th|[ap]\.?m|s|secs?|m|mins?|h\d*|hs|hrs?|yrs?|k|x\d*|km|kg|cm|ft|mph|[oae])"
)
"""Ordinals, times and measures: 3rd, 5pm, 10km. Not names such as 4K and 3M."""


def load_other_stop_words() -> list[list[str]]:
    """Return the stop words of each language except English.

    Many are content words in another language ("war", "car", "son"), so they are removed only
    from posts in their own language.
    """
    package: Any = find_spec("stopwordsiso")  # importing it is slow
    lists = msgspec.json.decode(Path(package.origin).with_name("stopwords-iso.json").read_bytes())
    return [lists[tag] for tag in sorted(lists.keys() - {"en"})]
