<script setup>
import * as sanderling from 'sanderling';
import './probe.js';

onMounted(() => globalThis.probeAndReport(sanderling));
</script>

<template>
  <p>{{ sanderling.Tensor.name }}</p>
</template>
