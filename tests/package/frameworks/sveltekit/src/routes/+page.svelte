<script>
  import * as sanderling from 'sanderling';
  import { onMount } from 'svelte';
  import '../../probe.js';

  onMount(() => void globalThis.probeAndReport(sanderling));
</script>

<p>{sanderling.Tensor.name}</p>
