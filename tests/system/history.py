"""What callers were told during faults, and the rules that it must keep.

A member's nth write adds 4**n, so any score says which writes it holds, and how often.
"""

from collections import Counter, defaultdict
from dataclasses import dataclass, field
from math import inf

WRITES_PER_MEMBER = 30
# A primary that dies takes with it what its replica had yet to get.
LOSS_SECONDS = 1
# A poll may skip the posts whose delivery is done again after that.
REDELIVERY_SECONDS = 5
# Each takes a pass over every write.
MOST_RECOUNTED = 400


@dataclass
class Write:
    began: float
    acknowledged: float = inf
    refused: bool = False  # Every attempt was answered with "nothing was written".


@dataclass
class Screen:
    board: str
    viewer: str
    began: float
    ended: float
    as_of: float  # What was acknowledged before this must be in every row.
    total: int
    rows: list  # Of (rank, member, score).


@dataclass
class History:
    scores: dict = field(default_factory=lambda: defaultdict(list))  # By (board, member).
    posts: dict = field(default_factory=dict)  # By (author, number).
    screens: list = field(default_factory=list)
    standings: dict = field(default_factory=dict)  # Every board's rows once the faults are over.
    finals: dict = field(default_factory=lambda: defaultdict(list))  # (began, checksum) by board.
    pages: list = field(default_factory=list)  # (authors, when nothing was pending, posts, whole).
    polled: set = field(default_factory=set)
    failovers: list = field(default_factory=list)  # (when the primary died, when it was replaced).

    def near_failover(self, began, ended, before=LOSS_SECONDS, after=0):
        return any(ended > died - before and began < over + after for died, over in self.failovers)

    def is_owed(self, write, by):
        return write.acknowledged < by and not self.near_failover(write.began, write.acknowledged)

    def violations(self):
        """Each is its kind, and then what shows it."""
        for screen in self.screens:
            yield from self._check_screen(screen)
        for screen in self.screens[:: 1 + len(self.screens) // MOST_RECOUNTED]:
            yield from self._recount(screen)
        for board, rows in self.standings.items():
            yield from self._check_standings(board, rows)
        for page in self.pages:
            yield from self._check_page(*page)
        for post in set(self.posts_owed_to_polls()) - self.polled:
            yield "skipped post", post

    def posts_owed_to_polls(self):
        for post, write in self.posts.items():
            times = write.began, write.acknowledged, REDELIVERY_SECONDS, REDELIVERY_SECONDS
            if write.acknowledged < inf and not self.near_failover(*times):
                yield post

    def _check_score(self, board, member, score, owed_by, seen_at):
        writes = self.scores.get((board, member), [])
        if not 0 <= score < 4 ** len(writes):
            yield "invented write", board, member, score
        for n, write in enumerate(writes):
            times = score >> 2 * n & 3
            if times > 1:
                yield "doubled write", board, member, n
            elif times and (write.refused or write.began > seen_at):
                yield "invented write", board, member, n
            elif not times and self.is_owed(write, owed_by):
                yield "lost write", board, member, n, write, owed_by

    def _check_order(self, rows, total):
        ranks, members, scores = zip(*rows) if rows else ((), (), ())
        adjacent = all(b == a + 1 for a, b in zip(ranks, ranks[1:]))
        in_range = all(1 <= rank <= total for rank in ranks)
        if not (adjacent and in_range and len(set(members)) == len(members)) or list(
            scores
        ) != sorted(scores, reverse=True):
            yield "contradictory screen", rows, total

    def _check_screen(self, screen):
        yield from self._check_order(screen.rows, screen.total)
        scores = {member: score for _, member, score in screen.rows}
        for member, score in ({screen.viewer: 0} | scores).items():
            owed_by = screen.began if member == screen.viewer else screen.as_of
            yield from self._check_score(screen.board, member, score, owed_by, screen.ended)

    def _recount(self, screen):
        """Holds its ranks to the least and the most that every member can have had."""
        bounds = {}
        for (board, member), writes in self.scores.items():
            if board == screen.board and writes[0].began < screen.ended:
                least = sum(4**n for n, w in enumerate(writes) if self.is_owed(w, screen.as_of))
                most = sum(4**n for n, w in enumerate(writes) if w.began < screen.ended)
                bounds[member] = least, most
        if screen.rows and not sum(
            least > 0 for least, _ in bounds.values()
        ) <= screen.total <= len(bounds):
            yield "wrong rank", screen
        for rank, _, score in screen.rows:
            above = sum(least > score for least, _ in bounds.values())
            if not above < rank <= sum(most >= score for _, most in bounds.values()):
                yield "wrong rank", screen
        shown = {member: score for _, member, score in screen.rows}
        for member, (least, most) in bounds.items() if shown else ():
            if min(shown.values()) < least and most < max(shown.values()) and member not in shown:
                yield "missing row", member, screen

    def _check_standings(self, board, rows):
        yield from self._check_order(rows, len(rows))
        finals = self.finals.get(board)
        if finals and self.near_failover(finals[0][0], finals[0][1], after=10):
            return
        if finals and len({checksum for *_, checksum in finals}) > 1:
            yield "changed final", board, finals
        scores = {member: score for _, member, score in rows}
        for member in {member for id, member in self.scores if id == board} | set(scores):
            yield from self._check_score(board, member, scores.get(member, 0), inf, inf)

    def _check_page(self, authors, settled, posts, whole):
        """An author's posts are made one after another."""
        for post, times in Counter(posts).items():
            if times > 1:
                yield "doubled post", post
            if post[0] not in authors or self.posts[post].refused:
                yield "stray post", post
        for author in authors:
            numbers = [
                n for name, n in posts if name == author and self.is_owed(self.posts[name, n], inf)
            ]
            if numbers != sorted(numbers, reverse=True):
                yield "misplaced post", author, numbers
            for n in range(0 if whole else min(numbers, default=10**9), 10**9):
                if (author, n) not in self.posts or self.posts[author, n].began > settled:
                    break
                healing = not whole and self.near_failover(settled, settled, before=5, after=10)
                if (
                    n not in numbers
                    and self.is_owed(self.posts[author, n], settled)
                    and not healing
                ):
                    yield "lost post", author, n, self.posts[author, n], settled
