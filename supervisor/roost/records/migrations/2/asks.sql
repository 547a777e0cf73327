-- The first release kept only a question's text.
UPDATE panes SET ask = json_insert(
    ask, '$.tool', NULL, '$.command', NULL, '$.detail', NULL, '$.options', json('[]'), '$.whole', json('false'),
    '$.takes', json('["approve", "deny"]')
) WHERE ask IS NOT NULL;
