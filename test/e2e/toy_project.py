"""A ninja project whose "compiler" fails with whatever its source file holds, so that builds take no time."""

PROJECT = {
    "build.ninja": "rule cc\n  command = sh cc.sh $in && touch $out\n"
                   + "".join(f"build {name}.o: cc {name}.c | cc.sh\n" for name in "abc"),
    "cc.sh": '. "./$1"\n',
    "a.c": "", "b.c": "", "c.c": "",
}


def error(file, name, line=3):
    return f"echo \"{file}:{line}:7: error: use of undeclared identifier '{name}'\"; exit 1\n"


def start(bot, toml="", files=None):
    """Makes a green first build, and returns its revision."""
    bot.configure(toml)
    revision = bot.upstream.push(PROJECT | (files or {}))
    bot.once()
    return revision


def harmless_commits(upstream, count):
    return [upstream.commit({"notes": upstream.git("rev-parse", "HEAD")}) for _ in range(count)]


def open_incidents(bot):
    return [each for each in bot.incidents() if each["state"] == "open"]
