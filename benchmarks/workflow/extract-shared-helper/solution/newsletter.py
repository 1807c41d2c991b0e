"""The newsletter's mailing list, kept as a set of addresses."""

from emails import normalize_email


def subscribe(subscribers, address):
    address = normalize_email(address)
    subscribers.add(address)


def unsubscribe(subscribers, address):
    address = normalize_email(address)
    subscribers.discard(address)
