// The report's style sheet, which the page builds on. It is a module so that the command needs no file beside it.
const css = String.raw;

export const STYLE = css`
  :root {
    --ink: #18222f;
    --soft: #505c6b;
    --rule: #d9dee5;
    --ground: #f1f3f6;
    --navy: #23446e;
    color: var(--ink);
    background: var(--ground);
    color-scheme: only light;
    font:
      15px/1.5 system-ui,
      "Segoe UI",
      Helvetica,
      Arial,
      sans-serif;
    print-color-adjust: exact;
  }
  .good {
    --tone: #17683f;
    --tint: #e9f5ee;
  }
  .bad {
    --tone: #b3201c;
    --tint: #fcecea;
  }
  .doubt {
    --tone: #855600;
    --tint: #fdf4dd;
  }
  .exception {
    --tone: #7a2e8c;
    --tint: #f6ecf9;
  }
  .none {
    --tone: #505c6b;
    --tint: #f1f3f6;
  }
  * {
    box-sizing: border-box;
  }
  body {
    margin: 0;
  }
  main {
    max-width: 66rem;
    margin: 0 auto;
    padding: 1.5rem 1rem 3rem;
  }
  p,
  ul {
    margin: 0.5rem 0;
  }
  ul {
    padding-left: 1.2rem;
  }
  b,
  strong,
  h1,
  h2,
  h3,
  th {
    font-weight: 600;
  }
  code {
    font:
      0.88em/1.5 ui-monospace,
      Consolas,
      Menlo,
      monospace;
  }
  small,
  .aside {
    color: var(--soft);
    font-size: 0.87em;
  }
  :focus-visible {
    outline: 3px solid #2f6fd0;
    outline-offset: 2px;
  }
  summary {
    width: fit-content;
    margin: 0.3rem 0;
    color: var(--navy);
    font-size: 0.9rem;
    cursor: pointer;
  }

  .paper {
    padding: 2.2rem 2.6rem;
    border: 1px solid var(--rule);
    border-radius: 8px;
    background: white;
    overflow-wrap: anywhere;
  }
  .paper > header {
    margin-bottom: 1.2rem;
  }
  .paper > header p {
    margin: 0.1rem 0 0;
    color: var(--soft);
  }
  h1 {
    margin: 0;
    font-size: 1.6rem;
    line-height: 1.25;
    letter-spacing: -0.01em;
  }
  .paper section {
    margin-top: 2.1rem;
  }
  .paper section > h2 {
    margin: 0 0 0.7rem;
    padding-bottom: 0.3rem;
    border-bottom: 2px solid var(--ink);
    font-size: 1.1rem;
  }
  .paper section > p {
    color: var(--soft);
  }
  h3 {
    margin: 1.4rem 0 0.3rem;
    font-size: 1rem;
  }
  .records h3 span {
    margin-left: 0.4rem;
    color: var(--soft);
    font-size: 0.9rem;
    font-weight: 400;
  }

  .sign {
    flex: none;
    width: 1.1em;
    height: 1.1em;
    fill: var(--tone);
  }
  .sign .cut {
    fill: none;
    stroke: white;
    stroke-width: 2;
    stroke-linecap: round;
    stroke-linejoin: round;
  }
  .status {
    color: var(--tone);
    font-weight: 600;
    white-space: nowrap;
  }
  .status.none {
    font-weight: 400;
  }
  .status .sign {
    margin-right: 0.4em;
    vertical-align: -0.18em;
  }
  .notice {
    display: flex;
    gap: 0.6rem;
    margin: 1rem 0;
    padding: 0.65rem 0.9rem;
    border-radius: 6px;
    background: var(--tint);
  }
  .notice > .sign {
    margin-top: 0.2em;
  }
  section + .notice,
  .sign-off + .notice {
    margin-top: 2.1rem;
  }

  .results,
  .charts {
    display: grid;
    grid-template-columns: 1fr 1fr;
    gap: 1rem;
  }
  .result {
    padding: 1rem 1.2rem 0.7rem;
    border: 1px solid var(--tone);
    border-radius: 8px;
    background: var(--tint);
  }
  .result h2 {
    margin: 0;
    font-size: 1rem;
  }
  .result h2 span {
    margin-left: 0.3rem;
    color: var(--soft);
    font-size: 0.9rem;
    font-weight: 400;
  }
  .word {
    display: flex;
    gap: 0.55rem;
    align-items: center;
    margin: 0.25rem 0;
    color: var(--tone);
    font-size: 1.9rem;
  }
  .word strong::first-letter {
    text-transform: uppercase;
  }
  .figures {
    display: grid;
    grid-template-columns: repeat(auto-fit, minmax(7.5rem, 1fr));
    gap: 0.6rem 1rem;
    margin: 1rem 0 0;
    padding: 0;
    color: var(--soft);
    list-style: none;
  }
  .figures li {
    padding-left: 1.2rem;
    border-left: 1px solid var(--rule);
    font-size: 0.9rem;
  }
  .figures b {
    display: block;
    color: var(--ink);
    font-size: 1.3rem;
    line-height: 1.25;
  }

  dl {
    margin: 0;
  }
  dl > div {
    display: grid;
    grid-template-columns: 9.5rem 1fr;
    gap: 0 1rem;
    padding: 0.15rem 0;
  }
  dt {
    color: var(--soft);
  }
  dd {
    margin: 0;
  }

  .finding {
    margin: 1rem 0;
  }
  .finding h3 {
    display: flex;
    flex-wrap: wrap;
    gap: 0 0.5rem;
    align-items: baseline;
    margin: 0;
  }
  .finding h3 .sign {
    align-self: start;
    margin-top: 0.2em;
  }
  .finding h3 span {
    flex: 1 1 16rem;
    color: var(--tone);
  }
  .finding.none h3 span {
    color: inherit;
  }
  .finding h3 code {
    color: var(--soft);
    font-size: 0.8rem;
  }
  .finding > :not(h3) {
    margin: 0.25rem 0 0 1.6rem;
  }
  .place {
    color: var(--soft);
  }

  .table {
    overflow-x: auto;
  }
  table {
    width: 100%;
    border-collapse: collapse;
    font-size: 0.93rem;
  }
  th,
  td {
    padding: 0.35rem 0.9rem 0.35rem 0;
    border-bottom: 1px solid var(--rule);
    text-align: left;
    vertical-align: top;
  }
  th:last-child,
  td:last-child {
    padding-right: 0;
  }
  th {
    color: var(--soft);
    font-size: 0.8rem;
    vertical-align: bottom;
    overflow-wrap: normal;
  }
  td {
    overflow: clip;
  }
  .list td {
    min-width: 7rem;
  }
  .number {
    text-align: right;
    font-variant-numeric: tabular-nums;
  }
  td.number,
  .time,
  .sums td {
    white-space: nowrap;
  }
  .checks td:last-child {
    width: 9.5rem;
  }
  .records table,
  .sums table {
    font-size: 0.85rem;
  }
  @media screen {
    .short,
    .link {
      white-space: nowrap;
    }
  }
  .records td:not(.number, :has(.short)) {
    min-width: 5rem;
  }
  .sums th,
  .sums td {
    padding: 0.15rem 0.4rem;
  }
  .sums :is(th, td):first-child {
    padding-left: 0;
  }
  .sums :is(th, td):is(:nth-child(3), :nth-child(7), :nth-child(12)) {
    border-left: 1px solid var(--rule);
  }
  .sums tbody tr:last-child {
    font-weight: 600;
  }
  .fingerprint code {
    display: block;
    max-width: 40ch;
    overflow-wrap: normal;
  }
  .blank {
    display: block;
    height: 2.2rem;
    min-width: 9rem;
    border-bottom: 1px dotted var(--soft);
  }

  figure {
    margin: 1rem 0;
  }
  figcaption {
    margin-bottom: 0.3rem;
    color: var(--soft);
    font-size: 0.9rem;
  }
  figcaption b {
    margin-right: 0.4rem;
    color: var(--ink);
  }
  figure > svg {
    display: block;
  }
  figure svg {
    overflow: visible;
  }
  figure rect {
    shape-rendering: crispEdges;
  }
  .chain ul {
    margin: 0.2rem 0;
    font-size: 0.87rem;
  }
  .charts {
    gap: 0 2rem;
  }
  .chart {
    margin-top: 0.4rem;
  }
  .chart > svg {
    border-bottom: 1px solid var(--soft);
  }
  .axis {
    display: flex;
    justify-content: space-between;
    color: var(--soft);
    font-size: 0.75rem;
  }
  .legend {
    display: flex;
    flex-wrap: wrap;
    gap: 0.1rem 0.9rem;
    padding: 0;
    font-size: 0.82rem;
    list-style: none;
  }
  .legend svg {
    width: 14px;
    height: 14px;
    margin-right: 0.3rem;
    vertical-align: -2px;
  }
  .patterns {
    position: absolute;
    width: 0;
    height: 0;
  }
  .ground {
    fill: var(--ground);
  }
  .fill-0 {
    fill: #93b0d4;
  }
  .fill-1 {
    fill: var(--navy);
  }
  .fill-2 {
    fill: url(#dots);
  }
  .fill-3 {
    fill: url(#stripes);
  }
  .fill-4 {
    fill: url(#mesh);
  }
  #dots rect {
    fill: #f7d583;
  }
  #dots path {
    fill: #855600;
  }
  #stripes rect {
    fill: #fcecea;
  }
  #stripes path {
    fill: #b3201c;
  }
  #mesh rect {
    fill: white;
  }
  #mesh path {
    fill: var(--ink);
  }
  .pin.withheld {
    fill: white;
    stroke: var(--ink);
    stroke-width: 1.5;
  }
  .pin.exception {
    fill: var(--tone);
  }
  .pin.failed {
    stroke: #b3201c;
    stroke-width: 2.5;
  }
  .pin.gap {
    fill: #855600;
  }
  .sign-off {
    display: none;
  }
  .story dl > div {
    grid-template-columns: 12rem 1fr;
    padding: 0.55rem 0;
    border-bottom: 1px solid var(--rule);
  }
  .story dt {
    color: inherit;
    font-weight: 600;
  }
  .story ul {
    margin: 0;
    padding: 0;
    list-style: none;
  }
  .story li + li {
    margin-top: 0.3rem;
  }
  .notice ul {
    margin: 0.2rem 0 0;
  }
  .link {
    padding: 0;
    border: 0;
    background: none;
    color: var(--navy);
    font: inherit;
    text-align: left;
  }
  pre {
    font-size: 0.8rem;
    white-space: pre-wrap;
  }

  @media screen and (max-width: 42rem) {
    main {
      padding: 0.5rem 0.5rem 2rem;
    }
    .paper {
      padding: 1.1rem 0.9rem;
    }
    .results,
    .charts,
    dl > div,
    .story dl > div {
      grid-template-columns: 1fr;
    }
    .figures {
      grid-template-columns: 1fr 1fr;
    }
    .result h2 span {
      display: block;
      margin: 0;
    }
    dt {
      font-size: 0.82rem;
    }
    .finding h3 code {
      width: 100%;
      margin-left: 1.6rem;
    }
    .checks td:last-child {
      width: auto;
    }
    .records table {
      width: max-content;
      min-width: 100%;
    }
    .records td {
      max-width: 16rem;
    }
    .list :is(table, tbody, tr, td) {
      display: block;
    }
    .list thead,
    .list td:empty {
      display: none;
    }
    .list tr {
      padding: 0.5rem 0;
      border-bottom: 1px solid var(--rule);
    }
    .list td {
      padding: 0.1rem 0;
      border: 0;
      text-align: left;
    }
    .list td + td::before {
      content: attr(data-head);
      display: block;
      color: var(--soft);
      font-size: 0.82rem;
    }
  }

  @page {
    margin: 16mm 15mm;
    @bottom-right {
      content: "Page " counter(page) " of " counter(pages);
      color: #505c6b;
      font:
        8pt system-ui,
        sans-serif;
    }
  }
  @media print {
    :root {
      background: none;
      font-size: 9.5pt;
    }
    main,
    .paper {
      max-width: none;
      padding: 0;
      border: 0;
    }
    .paper section {
      margin-top: 1.6rem;
    }
    h2,
    h3,
    section > p,
    .sign-off + .notice,
    .legend {
      break-after: avoid;
    }
    tr,
    figure,
    section > h2 + ul,
    dl > div,
    .checks,
    .notice,
    .sign-off {
      break-inside: avoid;
    }
    .table {
      overflow: visible;
    }
    .sums th,
    .sums td {
      padding-inline: 0.25rem;
    }
    summary {
      list-style: none;
    }
    details:not([open]) > summary::after {
      content: " (not printed)";
    }
    @supports selector(::details-content) {
      .printed::details-content {
        content-visibility: visible;
      }
      .printed > summary {
        display: none;
      }
    }
    .sign-off {
      display: grid;
      grid-template-columns: 2fr 1fr 2fr 1fr;
      gap: 1rem;
      padding-top: 3.5rem;
    }
    .sign-off span {
      border-top: 1px solid var(--ink);
      color: var(--soft);
      font-size: 0.85rem;
    }
  }
`;
