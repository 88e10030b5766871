"""The feed rule, against a brute-force model."""

import itertools
import random
import threading
import time
from contextlib import suppress

import grpc
import pytest
from harness import Code, concurrently, eventually
from product import at, listed, ms_of, settle

USERS = [f"user{n}" for n in range(8)]
RELATIONS = {"Follow": 5, "Unfollow": 2, "Mute": 1, "Unmute": 2, "Block": 0.5, "Unblock": 2}
LISTS = {"Follow": "ListFollowing", "Mute": "ListMuted", "Block": "ListBlocked"}


class Model:
    def __init__(self):
        self.posts = {}
        self.edges = {name: set() for name in LISTS}

    def relate(self, action, user, target):
        """Returns whether it is allowed."""
        both = {(user, target), (target, user)}
        if action == "Follow" and both & self.edges["Block"]:
            return False
        if action == "Block":
            self.edges["Follow"] -= both
        if action.startswith("Un"):
            self.edges[action[2:].title()].discard((user, target))
        else:
            self.edges[action].add((user, target))
        return True

    def erase(self, user):
        self.posts = {id: p for id, p in self.posts.items() if p.author_id != user}
        self.edges = {k: {e for e in edges if user not in e} for k, edges in self.edges.items()}

    def sees(self, reader, author):
        edge = reader, author
        return reader == author or edge in self.edges["Follow"] and edge not in self.edges["Mute"]

    def feed(self, reader):
        visible = [p for p in self.posts.values() if self.sees(reader, p.author_id)]
        return sorted(visible, key=lambda p: (ms_of(p.create_time), p.id), reverse=True)


def read_feed(call, user, page_size):
    items = listed(lambda **fields: call("GetFeed", **fields), "items", page_size, user_id=user)
    return [item.post for item in items]


def write_post(rng, call, model, author):
    own = [p for p in list(model.posts.values()) if p.author_id == author]
    body, action = b"%f" % rng.random(), rng.choices(range(4), [6, 1, 1, 1])[0]
    if action < 2 or not own:
        old = (
            {"create_time": at(rng.choice([5, 6, int(time.time() * 1000) - 500]))} if action else {}
        )
        made = call("Publish", author_id=author, body=body, request_id=body.decode(), **old).post
        assert made.body == body
        model.posts[made.id] = made
        return None if old else made.id
    chosen = rng.choice(own)
    if action == 2:
        model.posts[chosen.id] = call("EditPost", post_id=chosen.id, body=body).post
    else:
        call("DeletePost", post_id=chosen.id)
        del model.posts[chosen.id]


def write_relation(rng, call, model, user, target):
    action = rng.choices(list(RELATIONS), RELATIONS.values())[0]
    allowed = model.relate(action, user, target)
    assert (call(action, user_id=user, target_id=target) is not None) == allowed


def check_everything(rng, call, model, users):
    def users_in(method, user):
        return sorted(listed(lambda **fields: call(method, **fields), "user_ids", 3, user_id=user))

    for user in users:
        assert read_feed(call, user, rng.choice([3, 7, 200])) == model.feed(user)
        for name, method in LISTS.items():
            assert users_in(method, user) == sorted(t for u, t in model.edges[name] if u == user)
        followers = sorted(u for u, t in model.edges["Follow"] if t == user)
        own = [p for p in model.feed(user) if p.author_id == user]
        counts = call("GetUser", user_id=user)
        assert users_in("ListFollowers", user) == followers
        assert (counts.follower_count, counts.post_count) == (len(followers), len(own))
        assert counts.following_count == len(users_in("ListFollowing", user))
        assert list(call("ListUserPosts", user_id=user, page_size=200).posts) == own[:200]


def lose_inbox(store, user):
    for key in store.keys(f"*inbox:{user}"):
        store.client.delete(key)


class Replicas:
    """They disagree about the threshold and the inbox size, and change them when they restart."""

    def __init__(self, lab, store, rng):
        self.lab, self.store, self.rng = lab, store, rng
        self.running = [self.start(), self.start()]

    def start(self):
        threshold, inbox = self.rng.choice([3, 5, 100, 100]), self.rng.choice([2, 8, 40])
        return self.lab.feed(self.store, threshold=threshold, inbox=inbox)

    def kill_one(self):
        index = self.rng.randrange(2)
        self.running[index].kill()
        self.running[index] = self.start()

    def call(self, method, **fields):
        """Retries as the docs say to. A follow that is blocked gives None."""
        while True:
            try:
                return getattr(random.choice(self.running), method)(**fields)
            except grpc.RpcError as error:
                if error.code() == Code.FAILED_PRECONDITION:
                    return None
                assert error.code() == Code.UNAVAILABLE, error.details()


@pytest.mark.parametrize("seed", range(3))
def test_every_read_follows_the_rule(lab, store, seed):
    rng, model = random.Random(seed), Model()
    replicas = Replicas(lab, store, rng)
    call = replicas.call
    for _ in range(700):
        user, other = rng.sample(USERS, 2)
        action = rng.choices(["post", "relate", "read", "lose", "erase"], [10, 9, 5, 0.5, 0.1])[0]
        if action == "post":
            write_post(rng, call, model, user)
        elif action == "relate":
            write_relation(rng, call, model, user, other)
        elif action == "lose":
            lose_inbox(store, user)
        elif action == "erase":
            call("EraseUser", user_id=user)
            model.erase(user)
        else:
            settle(replicas.running[0])
            check_everything(rng, call, model, [user])


def keep_polling(replicas, user, token, streams, seen, stop):
    while not stop.is_set():
        with suppress(grpc.RpcError):
            request = {"user_id": user, "newer_token": token, "page_size": 3}
            feed = random.choice(replicas.running)
            pages = (
                feed.stream("WatchFeed", 1, **request) if streams else [feed.PollFeed(**request)]
            )
            for page in pages:
                seen.update(item.post.id for item in page.items)
                token = page.newer_token
        time.sleep(0.01)


@pytest.mark.parametrize("seed", range(2))
def test_the_rule_holds_through_concurrent_writes_lost_inboxes_and_kills(lab, store, seed):
    """Each client has its own authors and pairs of users, so the model knows how they end."""
    rng, model, published = random.Random(seed), Model(), set()
    replicas = Replicas(lab, store, rng)
    call, stop, pollers = replicas.call, threading.Event(), {"poller": set(), "watcher": set()}
    for user, seen in pollers.items():
        for author in USERS:
            model.relate("Follow", user, author)
            call("Follow", user_id=user, target_id=author)
        token = call("GetFeed", user_id=user).newer_token
        arguments = replicas, user, token, user == "watcher", seen, stop
        threading.Thread(target=keep_polling, args=arguments, daemon=True).start()

    def act(client, rng):
        pairs = list(itertools.combinations([*USERS, "victim"], 2))[client::4]
        while not calm.is_set():
            author, (user, target) = rng.choice(USERS[client::4]), rng.sample(rng.choice(pairs), 2)
            published.add(write_post(rng, call, model, author))
            if "victim" in (user, target):
                call(rng.choice(list(RELATIONS)), user_id=user, target_id=target)
                call("Publish", author_id="victim")
                continue
            write_relation(rng, call, model, user, target)
            shown = {item.post.author_id for item in call("GetFeed", user_id=user).items}
            assert model.sees(user, target) or target not in shown
            own = call("ListUserPosts", user_id=author, page_size=5).posts
            assert all(model.posts[p.id] == p for p in own)

    def disturb():
        for n in range(12):
            time.sleep(0.1)
            lose_inbox(store, rng.choice([*USERS, *pollers]))
            call("EraseUser", user_id="victim")
            if n % 3 == 1:
                replicas.kill_one()
        calm.set()

    try:
        for _ in range(3):
            calm = threading.Event()
            jobs = [lambda n=n, r=random.Random(rng.random()): act(n, r) for n in range(4)]
            concurrently(lambda job: job(), [disturb, *jobs])
            call("EraseUser", user_id="victim")
            eventually(lambda: not store.keys("*chores") and not store.keys("*deliveries"))
            check_everything(rng, call, model, [*USERS, *pollers, "victim"])
            eventually(lambda: all(published & set(model.posts) <= s for s in pollers.values()))
        assert len(model.posts) > 100 and all(seen <= published for seen in pollers.values())
    finally:
        stop.set()
