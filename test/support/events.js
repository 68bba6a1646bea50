// Unsigned events and the records that they name, for tests to sign and seal.
import { createHash } from "node:crypto";

export const TENANT = "org_northwind";
export const digest = (data) => `sha256:${createHash("sha256").update(data).digest("hex")}`;
export const POLICY_TEXT = "Refunds over 1,000 EUR need a supervisor.\n";

/**
 * The body of event number `n`, about 3 KB once signed: a refund that ran at `at` (by default `n` minutes into
 * 3 September 2026), approved by a supervisor if `approved` and otherwise allowed outright.
 */
export function auditEvent(n, { at = Date.UTC(2026, 8, 3, 0, n), approved = false } = {}) {
  const id = String(n).padStart(6, "0");
  const before = (seconds) => new Date(new Date(at).getTime() - seconds * 1000).toISOString();
  const [inputs, args] = [digest(`inputs ${n}`), digest(`arguments ${n}`)];
  const approval = {
    request_id: `apr_${id}`,
    status: "decided",
    required_role: "refund_supervisor",
    decision: "approved",
    reviewer: { id: "user_0317", type: "human" },
    decided_at: before(10),
    expires_at: before(-3600),
    inputs_digest: inputs,
    arguments_digests: [args],
  };
  return {
    event_id: `evt_${id}`,
    event_type: "agent.action.completed",
    occurred_at: before(1),
    recorded_at: before(0),
    correlation: {
      correlation_id: `cor_${id}`,
      execution_id: `exe_${id}`,
      trace_id: inputs.slice(7, 39),
      span_id: args.slice(7, 23),
    },
    scope: {
      organization_ref: TENANT,
      environment: "production",
      retention_class: "7y",
      region: "eu-west",
      legal_hold: false,
    },
    actors: {
      requester: { id: "user_2041", type: "human" },
      agent: { id: "agent_refunds", type: "agent" },
      accountable_owner: { id: "role_head_of_payments", type: "role" },
      service_identity: { id: "svc_payments_gateway", type: "service" },
    },
    components: {
      agent: { id: "agent_refunds", version: "3.4.0", configuration_digest: digest("agent") },
      model: { id: "example-model", version: "2026-06-01" },
      prompt_template: { id: "refund_review", version: "12", configuration_digest: digest("prompt") },
    },
    requested_action: {
      action: "payment.refund.issue",
      purpose: "customer_refund",
      resource: { type: "order", id: `ord_${id}` },
      data_boundary_ref: "boundary_payments_eu",
      environment: "production",
      amount: { value: approved ? "1840.00" : "84.00", currency: "EUR" },
    },
    policy: {
      decision_id: `dec_${id}`,
      policy_id: "refund_limits",
      policy_version: "2.7.0",
      policy_digest: digest(POLICY_TEXT),
      inputs_digest: inputs,
      decision: approved ? "require_approval" : "allow",
      matched_rule_ids: [approved ? "refund_over_1000" : "refund_within_limit"],
      reason_codes: [approved ? "amount_over_limit" : "amount_within_limit"],
      evaluated_at: before(20),
    },
    ...(approved && { approval }),
    tool_calls: [
      {
        call_id: `call_${id}`,
        tool: { id: "payments.refund", version: "5.1.0" },
        status: "succeeded",
        arguments_digest: args,
        result_digest: digest(`result ${n}`),
        started_at: before(3),
        completed_at: before(1),
        idempotency_key: `refund-ord_${id}`,
        downstream_effects: [
          {
            system: "payments",
            receipt_id: `rcp_${id}`,
            before_digest: digest(`before ${n}`),
            after_digest: digest(`after ${n}`),
          },
        ],
      },
    ],
    execution: {
      status: "succeeded",
      business_outcome: { status: "achieved", summary: `Refund issued for damaged delivery ${id}` },
    },
    lineage: { lineage_record_id: `lin_${id}`, event_ids: [`evt_${id}`] },
    evidence: {
      manifest_ref: "exp_2026_09",
      artifacts: [{ artifact_id: "refund-policy-2.7.0", digest: digest(POLICY_TEXT) }],
    },
    privacy: {
      classification: "confidential",
      redaction_status: "none",
      redactions: [],
      access_policy_ref: "access_audit_readers",
    },
  };
}

/** The unsigned records that agree with an event's body, by kind. Its one file holds `POLICY_TEXT`. */
export function recordsNamedBy({ correlation, lineage, policy, approval, tool_calls }) {
  const record = (kind, fields) => JSON.parse(JSON.stringify({ schema_version: "1.0.0", [`${kind}_record`]: fields }));
  const pick = (source, ...names) => Object.fromEntries(names.map((name) => [name, source[name] ?? undefined]));
  const named = (kind, id, fields) => (id ? [record(kind, { id, ...fields })] : []);
  return {
    lineage: named("lineage", lineage.lineage_record_id, {
      ...pick(correlation, "execution_id", "trace_id"),
      event_ids: lineage.event_ids,
    }),
    policy: named(
      "policy",
      policy.decision_id,
      pick(policy, "decision", "policy_id", "policy_version", "policy_digest", "inputs_digest", "evaluated_at"),
    ),
    approval: named(
      "approval",
      approval?.request_id,
      pick(approval ?? {}, "status", "decision", "reviewer", "required_role", "decided_at", "inputs_digest"),
    ),
    receipt: tool_calls.flatMap(({ call_id, downstream_effects = [] }) =>
      downstream_effects.flatMap((effect) =>
        named("receipt", effect.receipt_id, { stage: "completed", call_id, ...pick(effect, "system", "after_digest") }),
      ),
    ),
  };
}

export const jsonLines = (values) => values.map((value) => `${JSON.stringify(value)}\n`).join("");
