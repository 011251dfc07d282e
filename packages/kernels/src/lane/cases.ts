/** A plan of several cases is measured and judged through plans of one. */
import type { KernelPlan } from "@lanegate/schema";

/** One for each case. A plan without cases is its own. */
export function casePlans(plan: KernelPlan): KernelPlan[] {
  const { problem } = plan;
  if (problem === undefined) return [plan];
  return problem.cases.map((each) => {
    const { workload, timing } = each;
    return { ...plan, workload, timing, problem: { ...problem, cases: [each] } };
  });
}

/** The reverse, for plans whose timing may have changed. */
function joinPlans(plans: readonly KernelPlan[]): KernelPlan {
  const first = plans[0] as KernelPlan;
  const cases = plans.flatMap(({ problem, workload, timing }) =>
    (problem?.cases ?? []).map((each) => ({ ...each, workload, timing })),
  );
  return first.problem === undefined ? first : { ...first, problem: { ...first.problem, cases } };
}

/** The plan with this changed in the timing of every case. */
export function retimed(plan: KernelPlan, change: (plan: KernelPlan) => Partial<KernelPlan["timing"]>): KernelPlan {
  return joinPlans(casePlans(plan).map((each) => ({ ...each, timing: { ...each.timing, ...change(each) } })));
}
