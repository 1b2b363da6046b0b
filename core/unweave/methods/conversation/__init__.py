"""Conversations: who speaks when, from which seat, and which seats are one talker's."""
