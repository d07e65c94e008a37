import { expect, test } from "vitest";

import {
  formatAction,
  formatData,
  formatDifference,
  formatDollars,
  formatMessage,
  formatMetricValue,
} from "./format";

test.each([
  [null, "–"],
  [0, "0%"],
  [0.0001, "<0.1%"],
  [0.125, "12.5%"],
  [0.9996, ">99.9%"],
  [1, "100%"],
])("formats the rate %s as %s", (value, expected) => expect(formatMetricValue(value, true)).toBe(expected));

test("does not round a small mean to zero", () => expect(formatMetricValue(0.004, false)).toBe("0.004"));

test("formats a rate difference as signed percentage points", () => {
  expect([0.25, -0.031, 0].map((value) => formatDifference(value, true))).toEqual([
    "+25 pt",
    "−3.1 pt",
    "0 pt",
  ]);
});

test("distinguishes an unknown cost from zero", () => {
  expect([null, 0, 0.004].map(formatDollars)).toEqual(["unknown", "$0.00", "<$0.01"]);
});

test("formats actions with object and non-object arguments", () => {
  expect(formatAction("eat", { why: "hungry", item: "berry", count: 2 })).toBe("eat · berry · 2");
  expect([formatAction("", "{oops"), formatAction("wait", null)]).toEqual(["no action", "wait"]);
});

test("formats nested data without JSON syntax", () =>
  expect(formatData({ order_id: "A", items: [{ count: 2 }, "pen"], notes: [], owner: null })).toBe(
    "order id: A; items: (count: 2), pen; notes: none; owner: none",
  ));

test.each([
  ["resume with a higher --max-cost", "resume with a higher cost cap"],
  ["fork with --until end", "fork to the end"],
  ["this site is private; sign in, or set ENDERS_TOKEN", "this site is private; sign in"],
  ["start llama-server with --jinja", "start llama-server with --jinja"],
])("rewrites the message %s", (message, expected) => expect(formatMessage(message)).toBe(expected));
