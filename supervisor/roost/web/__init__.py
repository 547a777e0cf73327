"""The page for a phone or a browser: who may use it, and what it needs beyond the daemon's own routes.

The page is plain JavaScript modules in `page/`, with no build step. A view gets its data through `keepFresh`, in
`fresh.js`, which loads it again after an event, a lost connection or a failure. The first load must stay under
150 KB before compression, so most views' code is fetched when they are first opened.
"""
