"""Live odds from the Hong Kong Jockey Club.

The Club answers only the queries that its own site sends, so the two `.graphql` files are the site's, to
the letter. They and the replies' shape are as kannnne/paper-derby saved them in October 2026.
"""
