"""Writes the graph that ranks passages for the search tab: write_fusion.py MODEL.onnx"""

import sys

import onnx

# The `count` passages nearest in meaning and those that hold a keyword are two sparse tensors.
FUSION = """
<ir_version: 8, opset_import: ["": 17, "ai.sanderling": 1]>
fusion (
    float[passages, width] embeddings, float[width] query, int64[1] count, float weight,
    int64[matches, 1] keyword_labels, float[matches] keyword_scores
) => (int64[found, 1] labels, float[found] scores, int64[near] nearest, float[near] meaning)
<int64[1] second_axis = {1}>
{
    similarities = MatMul(embeddings, query)
    best, nearest = TopK(similarities, count)
    meaning = Mul(best, weight)
    meaning_labels = Unsqueeze(nearest, second_axis)
    labels, scores = ai.sanderling.SparseMerge(
        meaning_labels, meaning, keyword_labels, keyword_scores
    ) <combine = add (float a, float b) => (float sum) { sum = Add(a, b) }>
}
"""

if __name__ == "__main__":
    onnx.save(onnx.parser.parse_model(FUSION), sys.argv[1])
