"""The GraphQL that roost sends.

GitHub charges a point for each hundred lists that a query could need. A list inside a list multiplies that, so the
query that every poll sends has no comments: it has their numbers, and they are read where those have changed.
"""

from collections.abc import Iterable
from dataclasses import dataclass

SENT = "states: [APPROVED, CHANGES_REQUESTED, COMMENTED, DISMISSED]"
AUTHOR = "author { __typename login } authorAssociation"
COMMENT = f"id body url createdAt isMinimized {AUTHOR}"


@dataclass(frozen=True)
class Listing:
    """A field of the type `on` that comes in pages."""

    on: str
    field: str
    nodes: str
    first: int = 100
    only: str = ""

    def page(self, after: str = "null") -> str:
        arguments = f"first: {self.first}, after: {after} {self.only}"
        return f"{self.field}({arguments}) {{ pageInfo {{ hasNextPage endCursor }} nodes {{ {self.nodes} }} }}"

    @property
    def next_page(self) -> str:
        found = f"node(id: $id) {{ ... on {self.on} {{ {self.page('$after')} }} }}"
        return f"query($id: ID!, $after: String!) {{ rateLimit {{ cost }} {found} }}"


CHECKS = Listing(
    "StatusCheckRollup",
    "contexts",
    """__typename
    ... on CheckRun {
      id name status conclusion title detailsUrl startedAt
      checkSuite { app { slug } workflowRun { event workflow { name } } }
    }
    ... on StatusContext { id context state description targetUrl createdAt }""",
)
COMMENTS = Listing("PullRequest", "comments", COMMENT)
REVIEWS = Listing("PullRequest", "reviews", f"{COMMENT} state submittedAt authorCanPushToRepository", only=SENT)
REPLIES = Listing("PullRequestReviewThread", "comments", f"{COMMENT} state")
THREADS = Listing("PullRequest", "reviewThreads", f"id path line originalLine isResolved {REPLIES.page()}", first=20)

SUMMARY = f"""
  number url state title body isDraft headRefOid baseRefName mergeable mergeCommit {{ oid }} updatedAt
  comments {{ totalCount }} reviews({SENT}) {{ totalCount }}
  commits(last: 1) {{ nodes {{ commit {{ oid statusCheckRollup {{ id {CHECKS.page()} }} }} }} }}
"""
DISCUSSION = f"id {COMMENTS.page()} {REVIEWS.page()} {THREADS.page()}"

ISSUES = f"""
query($owner: String!, $name: String!, $label: String!, $after: String) {{
  rateLimit {{ cost }}
  repository(owner: $owner, name: $name) {{
    issues(first: 100, after: $after, states: OPEN, labels: [$label], orderBy: {{field: CREATED_AT, direction: ASC}}) {{
      pageInfo {{ hasNextPage endCursor }}
      nodes {{ number url title body {AUTHOR} }}
    }}
  }}
}}"""
CHECK_OUTPUT = "query($id: ID!) { rateLimit { cost } node(id: $id) { ... on CheckRun { summary text } } }"


def of_pulls(numbers: Iterable[int], fields: str) -> str:
    """Each comes back as `pull` and its number."""
    pulls = " ".join(f"pull{number}: pullRequest(number: {number}) {{ ...Fields }}" for number in numbers)
    return f"""
    query($owner: String!, $name: String!) {{
      rateLimit {{ cost }}
      repository(owner: $owner, name: $name) {{ {pulls} }}
    }}
    fragment Fields on PullRequest {{ {fields} }}"""
