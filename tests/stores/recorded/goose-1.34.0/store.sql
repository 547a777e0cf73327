BEGIN TRANSACTION;
CREATE TABLE messages (
                id INTEGER PRIMARY KEY AUTOINCREMENT,
                message_id TEXT,
                session_id TEXT NOT NULL REFERENCES sessions(id),
                role TEXT NOT NULL,
                content_json TEXT NOT NULL,
                created_timestamp INTEGER NOT NULL,
                timestamp TIMESTAMP DEFAULT CURRENT_TIMESTAMP,
                tokens INTEGER,
                metadata_json TEXT
            );
INSERT INTO "messages" VALUES(1,'msg_20261229_1_fb34ef87-9944-4093-bfc6-53ea86cfefde','20261229_1','user','[{"type":"text","text":"[[say:first reply]]"}]',1798576575,'2026-12-29 20:36:15',NULL,'{"userVisible":true,"agentVisible":true}');
INSERT INTO "messages" VALUES(2,'chatcmpl-a8bc71a9b60385a5453a3e5c','20261229_1','assistant','[{"type":"text","text":"first reply"}]',1798576576,'2026-12-29 20:36:16',NULL,'{"userVisible":true,"agentVisible":true}');
INSERT INTO "messages" VALUES(3,'msg_20261229_1_a31cd055-3b0f-4365-8457-b4227d6eadc7','20261229_1','user','[{"type":"text","text":"[[run:echo hi]] [[say:second reply]]"}]',1798576577,'2026-12-29 20:36:17',NULL,'{"userVisible":true,"agentVisible":true}');
INSERT INTO "messages" VALUES(4,'chatcmpl-3a9457d19e74f0e5227bbc85','20261229_1','assistant','[{"type":"text","text":"Running it."}]',1798576577,'2026-12-29 20:36:17',NULL,'{"userVisible":true,"agentVisible":true}');
INSERT INTO "messages" VALUES(5,'msg_f3e95590-40be-4c24-b630-4865cefe9af5','20261229_1','assistant','[{"type":"toolRequest","id":"call_3a9457d19e74f0e5227bbc85","toolCall":{"status":"success","value":{"name":"shell","arguments":{"command":"echo hi"}}},"_meta":{"goose_extension":"developer"}}]',1798576577,'2026-12-29 20:36:17',NULL,'{"userVisible":true,"agentVisible":true}');
INSERT INTO "messages" VALUES(6,'msg_cf2679d5-efef-4269-a358-12b3ee30eb75','20261229_1','user','[{"type":"toolResponse","id":"call_3a9457d19e74f0e5227bbc85","toolResult":{"status":"success","value":{"content":[{"type":"text","text":"hi","annotations":{"priority":0.0}}],"structuredContent":{"stdout":"hi","stderr":"","exit_code":0},"isError":false}}}]',1798576577,'2026-12-29 20:36:17',NULL,'{"userVisible":true,"agentVisible":true}');
INSERT INTO "messages" VALUES(7,'chatcmpl-eaaa6e5274357fe46438d45b','20261229_1','assistant','[{"type":"text","text":"ok"}]',1798576577,'2026-12-29 20:36:17',NULL,'{"userVisible":true,"agentVisible":true}');
CREATE TABLE provider_inventory_entries (
            inventory_key TEXT PRIMARY KEY,
            provider_id TEXT NOT NULL,
            provider_family TEXT NOT NULL,
            last_updated_at TEXT,
            last_refresh_attempt_at TEXT,
            last_refresh_error TEXT,
            created_at TIMESTAMP DEFAULT CURRENT_TIMESTAMP,
            updated_at TIMESTAMP DEFAULT CURRENT_TIMESTAMP
        );
CREATE TABLE provider_inventory_models (
            inventory_key TEXT NOT NULL REFERENCES provider_inventory_entries(inventory_key) ON DELETE CASCADE,
            ordinal INTEGER NOT NULL,
            model_id TEXT NOT NULL,
            name TEXT NOT NULL,
            family TEXT,
            context_limit INTEGER,
            reasoning BOOLEAN,
            recommended BOOLEAN,
            PRIMARY KEY (inventory_key, ordinal)
        );
CREATE TABLE schema_version (
                version INTEGER PRIMARY KEY,
                applied_at TIMESTAMP DEFAULT CURRENT_TIMESTAMP
            );
INSERT INTO "schema_version" VALUES(13,'2026-12-29 20:36:15');
CREATE TABLE sessions (
                id TEXT PRIMARY KEY,
                name TEXT NOT NULL DEFAULT '',
                description TEXT NOT NULL DEFAULT '',
                user_set_name BOOLEAN DEFAULT FALSE,
                session_type TEXT NOT NULL DEFAULT 'user',
                working_dir TEXT NOT NULL,
                created_at TIMESTAMP DEFAULT CURRENT_TIMESTAMP,
                updated_at TIMESTAMP DEFAULT CURRENT_TIMESTAMP,
                extension_data TEXT DEFAULT '{}',
                total_tokens INTEGER,
                input_tokens INTEGER,
                output_tokens INTEGER,
                accumulated_total_tokens INTEGER,
                accumulated_input_tokens INTEGER,
                accumulated_output_tokens INTEGER,
                accumulated_cost REAL,
                schedule_id TEXT,
                recipe_json TEXT,
                user_recipe_values_json TEXT,
                provider_name TEXT,
                model_config_json TEXT,
                goose_mode TEXT NOT NULL DEFAULT 'auto',
                archived_at TIMESTAMP,
                project_id TEXT
            );
INSERT INTO "sessions" VALUES('20261229_1','old','',1,'user','/tmp/roost-recorded/project','2026-12-29 20:36:15','2026-12-29 20:36:17','{}',1300,1251,49,3840,3702,138,1.06349999999999986211e-02,NULL,NULL,NULL,'openai','{"model_name":"gpt-4o","context_limit":128000,"temperature":null,"max_tokens":16384,"toolshim":false,"toolshim_model":null,"reasoning":false}','auto',NULL,NULL);
CREATE INDEX idx_messages_session ON messages(session_id);
CREATE INDEX idx_messages_timestamp ON messages(timestamp);
CREATE INDEX idx_messages_message_id ON messages(message_id);
CREATE INDEX idx_sessions_updated ON sessions(updated_at DESC);
CREATE INDEX idx_sessions_type ON sessions(session_type);
CREATE INDEX idx_provider_inventory_provider_id ON provider_inventory_entries(provider_id);
DELETE FROM "sqlite_sequence";
INSERT INTO "sqlite_sequence" VALUES('messages',7);
COMMIT;
