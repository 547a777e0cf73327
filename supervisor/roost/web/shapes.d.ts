// The page's names for the daemon's JSON. `make lint` generates the schemas from the routes, so the two cannot drift.
type Schemas = import("../../../node_modules/.cache/api").components["schemas"];

type Answer = Schemas["Answer"];
type Ask = Schemas["Ask"];
type ChangedFile = Schemas["ChangedFile"];
type Changes = Schemas["Changes"];
type Check = Schemas["Check"];
type Diff = Schemas["Diff"];
type DiffLine = Schemas["DiffLine"];
type Draft = Schemas["Draft"];
type Hit = Schemas["Hit"];
type Landing = Schemas["Landing"];
type Pane = Schemas["Pane"];
type PaneEvent = Schemas["Event"];
type PaneReport = Schemas["PaneReport"];
type Prompt = Schemas["Prompt"];
type Task = Schemas["Task"];
type TaskDetail = Schemas["TaskDetail"];
type ToolStep = Schemas["ToolStep"];
type Turn = Schemas["Turn"];
type TurnAnswer = Schemas["TurnAnswer"];
type Undone = Schemas["Undone"];
type UsageRow = Schemas["UsageRow"];
type Vendor = Schemas["Vendor"];
type WaitingComment = Schemas["WaitingComment"];
type WorkStatus = Schemas["WorkStatus"];

// The page's own routes.
type Device = { name: string; read_only: boolean; notified: boolean; push_problem: string | null; push_key: string };
type Project = { machine: string | null; path: string; repository?: boolean };
type MarkdownNode = string | [string, { href?: string; start?: number }, ...MarkdownNode[]];

/** Enough of a pane to act on it, and to offer its remedies. */
type Named = Pick<Pane, "name" | "stamp">;
type Needy = Named & Partial<Pick<Pane, "vendor" | "actions" | "failed_prompt" | "budget" | "hold">>;

type Child = Node | string | number | false | null | undefined | Child[];
/** What a view is given. */
type Visit = {
  parts: string[];
  query: URLSearchParams;
  /** The last section that was open. */
  from: { name: string; url: string };
  /** The person has come back to it. */
  returning: boolean;
  /** Aborts when the person leaves it. */
  signal: AbortSignal;
};

interface Window {
  trustedTypes?: { createPolicy<Rules>(name: string, rules: Rules): Rules };
}
