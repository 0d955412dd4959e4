import { Markup } from "./markup";

export const STYLE = new Markup(`
:root {
  color-scheme: light dark;
  --page: #fff; --panel: #f5f6f8; --line: #dde1e6; --text: #1b1f24; --soft: #59636e;
  --good: #17753a; --bad: #c4232d; --busy: #0b62c4;
  --agent: #2f6fdb; --command: #7a56d1; --caller: #c2569f; --verify: #14967f; --setup: #dd9a12; --git: #5b6673;
  --backoff: #8b95a1; --idle: #d0d5db;
  --name: 15rem; --figure: 4.5rem;
}
@media (prefers-color-scheme: dark) {
  :root {
    --page: #11151a; --panel: #1b2128; --line: #303842; --text: #e6ebf1; --soft: #9aa5b1;
    --good: #56c97a; --bad: #ff7b78; --busy: #6cb2ff;
    --agent: #548df0; --command: #9f82ec; --caller: #dc7dbd; --verify: #2dbba1; --setup: #e6ad39; --git: #aab4c0;
    --backoff: #7d8793; --idle: #3a434e;
  }
}
* { box-sizing: border-box; }
body {
  max-width: 72rem; margin: 0 auto; padding: 1.5rem; background: var(--page); color: var(--text);
  font: 15px/1.45 system-ui, sans-serif; font-variant-numeric: tabular-nums; overflow-wrap: anywhere;
}
h1 { margin: 0; font-size: 1.5rem; }
h2 { margin: 1.75rem 0 .6rem; font-size: 1.05rem; }
p { margin: .3rem 0; }
ul { margin: 0; padding: 0; list-style: none; }
small, dt, footer, .soft { color: var(--soft); }
small, dt, footer { font-size: .85rem; }
footer { margin-top: 1.5rem; }
.completed { color: var(--good); }
.unfinished { color: var(--bad); }
.running { color: var(--busy); }
.waiting { color: var(--soft); }
.alert { margin-top: 1rem; padding: .6rem .9rem; border: 1px solid var(--bad); border-radius: 6px; }
.alert h2 { margin: 0; color: var(--bad); }

dl { display: grid; grid-template-columns: repeat(auto-fit, minmax(8rem, 1fr)); gap: .5rem; margin: 1rem 0 0; }
dl div { padding: .5rem .8rem; background: var(--panel); border-radius: 6px; }
dd { margin: 0; font-size: 1.2rem; font-weight: 600; }

i { background: var(--fill); print-color-adjust: exact; }
.agent { --fill: var(--agent); }
.command { --fill: var(--command); }
.caller { --fill: var(--caller); }
.verify { --fill: var(--verify); }
.setup { --fill: var(--setup); }
.git { --fill: var(--git); }
.idle { --fill: var(--idle); }
.backoff { --fill: repeating-linear-gradient(135deg, var(--backoff) 0 2px, transparent 2px 5px); }
.key { display: inline-block; width: .75em; height: .75em; margin-right: .4em; border-radius: 2px; }
.shares { display: flex; gap: 1px; height: 1.4rem; overflow: hidden; border-radius: 5px; }
.legend { display: flex; flex-wrap: wrap; gap: .2rem 1.4rem; margin: .5rem 0; }

.row { display: grid; grid-template-columns: var(--name) 1fr var(--figure); column-gap: .75rem; align-items: center; }
.task { border-top: 1px solid var(--line); }
.many .task { content-visibility: auto; contain-intrinsic-size: auto 2.2rem; }
summary { cursor: pointer; }
summary:hover { background: var(--panel); }
.name { display: flex; gap: .5rem; align-items: baseline; min-width: 0; white-space: nowrap; }
.name b { overflow: hidden; text-overflow: ellipsis; font-weight: 600; }
.name small { margin-left: auto; }
summary .name::before { content: "\\25B8"; color: var(--soft); }
[open] > summary .name::before { content: "\\25BE"; }
.figure { text-align: right; white-space: nowrap; }
.track { position: relative; height: 2.1rem; }
.track i { position: absolute; top: .5rem; bottom: .5rem; min-width: 2px; border-radius: 2px; }
.track i.failed { border-right: 4px solid var(--bad); }
.timed .track::after {
  content: ""; position: absolute; top: 0; bottom: -1px; left: var(--deadline); border-left: 2px dashed var(--bad);
}
.axis { position: sticky; top: 0; z-index: 1; background: var(--page); }
.axis .track { height: 2.4rem; overflow-x: clip; }
.axis small { position: absolute; bottom: 0; padding-left: .25rem; border-left: 1px solid var(--line); white-space: nowrap; }
.axis .deadline { top: 0; bottom: auto; padding: 0 .35rem; border: 0; color: var(--bad); transform: translateX(-100%); }
.axis .deadline.early { transform: none; }

.body { padding: .1rem 0 .8rem 1rem; }
.body li { margin-top: .35rem; }
.step { display: flex; flex-wrap: wrap; gap: 0 .9rem; align-items: baseline; }
pre {
  margin: .25rem 0 0 1.1rem; padding: .45rem .7rem; background: var(--panel); border-radius: 6px;
  font: .8rem/1.4 ui-monospace, Menlo, Consolas, monospace; white-space: pre-wrap; overflow: hidden;
}

@media (max-width: 44rem) {
  body { padding: 1rem .75rem; }
  .row { grid-template-columns: 1fr var(--figure); }
  summary.row { padding-top: .35rem; }
  .row .track { grid-area: 2 / 1 / 3 / 3; }
  .name small { margin-left: 0; }
  .body, pre { padding-left: .5rem; margin-left: 0; }
}
`);
