'use client';

import { useEffect } from 'react';
import * as sanderling from 'sanderling';
import '../probe.js';

export default function Page() {
  useEffect(() => void probeAndReport(sanderling), []);
  return <p>{sanderling.Tensor.name}</p>;
}
