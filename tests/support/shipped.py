from leaderboard.runs.fixtures import load_fixtures, unseen_fixtures


def load_shipped():
    with unseen_fixtures() as unseen:
        return load_fixtures(unseen)
