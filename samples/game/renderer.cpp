#include "renderer.hpp"

#include <SDL_opengl.h>

#include <algorithm>
#include <cmath>
#include <glm/gtc/constants.hpp>
#include <glm/gtc/matrix_transform.hpp>
#include <glm/gtc/type_ptr.hpp>
#include <random>

namespace game {
namespace {

constexpr glm::vec4 fog_colour{0.13F, 0.13F, 0.22F, 1};
constexpr glm::vec3 fire_colour{1, 0.55F, 0.2F};
constexpr glm::vec3 ice_colour{0.3F, 0.75F, 1};
constexpr glm::vec3 wasp_colour{0.75F, 1, 0.25F};
constexpr glm::vec3 world_up{0, 1, 0};
constexpr glm::vec3 moon_direction{-0.45F, 0.45F, 0.77F};

/// Sums the ambient light, the moonlight and every unoccluded point light at `point`.
glm::vec3 compute_lighting(glm::vec3 point, const glm::vec3& normal) {
  point += 0.05F * normal;
  glm::vec3 light{0.05F, 0.055F, 0.09F};
  if (!is_segment_blocked(point, point + 50.0F * moon_direction)) {
    light += glm::vec3{0.13F, 0.16F, 0.28F} * std::max(glm::dot(normal, moon_direction), 0.0F);
  }
  const auto add_point_light = [&](const glm::vec3& light_position, const glm::vec3& colour) {
    const float distance = glm::distance(light_position, point);
    if (distance < 20 && !is_segment_blocked(point, light_position)) {
      light += colour *
               std::max(0.2F + 0.8F * glm::dot(normal, light_position - point) / distance, 0.0F) /
               (1 + distance * distance);
    }
  };
  for (const glm::vec3& torch : torch_positions) {
    add_point_light(torch, 7.0F * fire_colour * fire_colour);
  }
  add_point_light(chimes_position, 5.0F * ice_colour);
  add_point_light(brook_position + world_up, 12.0F * ice_colour);
  add_point_light(nest_position, 14.0F * wasp_colour);
  return light;
}

/// Builds a mesh with lighting baked into its vertex colours.
class MeshBuilder {
 public:
  float generate_random(float min_value, float max_value) {
    return std::uniform_real_distribution{min_value, max_value}(generator_);
  }

  /// Adds a quad subdivided into randomly shaded tiles. Its normal is `edge_a` x `edge_b`.
  void add_face(const glm::vec3& corner, const glm::vec3& edge_a, const glm::vec3& edge_b,
                const glm::vec3& colour) {
    const glm::vec3 normal = glm::normalize(glm::cross(edge_a, edge_b));
    const glm::ivec2 tile_counts{glm::ceil(glm::vec2{glm::length(edge_a), glm::length(edge_b)})};
    for (int tile_index = 0; tile_index < tile_counts.x * tile_counts.y; ++tile_index) {
      const glm::vec3 tile_colour = colour * generate_random(0.85F, 1.15F);
      for (const glm::ivec2& corner_offset : {glm::ivec2{0, 0}, {1, 0}, {1, 1}, {0, 1}}) {
        const glm::vec2 uv =
            glm::vec2{glm::ivec2{tile_index % tile_counts.x, tile_index / tile_counts.x} +
                      corner_offset} /
            glm::vec2{tile_counts};
        add_vertex(corner + uv.x * edge_a + uv.y * edge_b, normal, tile_colour);
      }
    }
  }

  void add_box(const Box& box, const glm::vec3& colour) {
    for (int axis = 0; axis < 3; ++axis) {
      glm::vec3 edge_u{0};
      glm::vec3 edge_v{0};
      edge_u[(axis + 1) % 3] = 2 * box.half_size[(axis + 1) % 3];
      edge_v[(axis + 2) % 3] = 2 * box.half_size[(axis + 2) % 3];
      add_face(box.centre - box.half_size, edge_v, edge_u, colour);
      add_face(box.centre + box.half_size, -edge_u, -edge_v, colour);
    }
  }

  void add_cone(const glm::vec3& base, float radius, float height, const glm::vec3& colour) {
    constexpr int side_count = 7;
    const auto compute_rim_point = [&](int side) {
      const float angle = glm::two_pi<float>() * static_cast<float>(side) / side_count + base.x;
      return base + radius * glm::vec3{std::sin(angle), 0, std::cos(angle)};
    };
    const glm::vec3 tip = base + height * world_up;
    for (int side = 0; side < side_count; ++side) {
      const glm::vec3 normal = glm::normalize(
          glm::cross(compute_rim_point(side) - tip, compute_rim_point(side + 1) - tip));
      for (const glm::vec3& point :
           {compute_rim_point(side), compute_rim_point(side + 1), tip, tip}) {
        add_vertex(point, normal, colour);
      }
    }
  }

  Mesh mesh;

 private:
  void add_vertex(const glm::vec3& point, const glm::vec3& normal, const glm::vec3& colour) {
    mesh.push_back({point, glm::sqrt(colour * compute_lighting(point, normal))});
  }

  std::mt19937 generator_{1};
};

void add_forest(MeshBuilder& builder) {
  for (int tree_index = 0; tree_index < 420; ++tree_index) {
    const glm::vec3 base_position{builder.generate_random(-60, 60), 0,
                                  builder.generate_random(-60, 60)};
    const float height = builder.generate_random(5, 11);
    if (std::max(std::abs(base_position.x), std::abs(base_position.z)) > level_half_extent &&
        std::abs(base_position.z - road.centre.z) > 5) {
      builder.add_cone(base_position, 0.3F * height, 0.7F * height, {0.06F, 0.16F, 0.08F});
      builder.add_cone(base_position + 0.4F * height * world_up, 0.2F * height, 0.6F * height,
                       {0.07F, 0.2F, 0.1F});
    }
  }
}

Mesh build_level() {
  constexpr glm::vec3 stone_colour{0.42F, 0.4F, 0.38F};
  constexpr glm::vec3 wood_colour{0.2F, 0.11F, 0.05F};
  MeshBuilder builder;
  builder.add_face({-56, 0, -56}, {0, 0, 112}, {112, 0, 0}, {0.13F, 0.22F, 0.1F});
  builder.add_face({-1.5F, 0.02F, -3.5F}, {0, 0, 24}, {3, 0, 0}, stone_colour);
  builder.add_face({-18, 0.02F, -34}, {0, 0, 21}, {12, 0, 0}, 0.6F * stone_colour);
  builder.add_face({-18, 0.05F, -31}, {0, 0, 2}, {12, 0, 0}, 0.7F * ice_colour);
  builder.add_box(road, glm::vec3{0.09F});
  for (int dash = -14; dash < 14; ++dash) {
    builder.add_face({4 * dash, 0.05F, road.centre.z}, {0, 0, 0.15F}, {2, 0, 0}, glm::vec3{1});
  }
  for (const Box& solid : get_colliders()) {
    builder.add_box(solid, stone_colour);
  }
  for (int peak = 0; peak < 24; ++peak) {
    builder.add_cone({builder.generate_random(-16, -8), 6, builder.generate_random(-31, -17)}, 4,
                     builder.generate_random(2, 6), 0.7F * stone_colour);
  }
  for (const glm::vec3& torch : torch_positions) {
    builder.add_box({{torch.x, 0.75F, torch.z}, {0.04F, 0.75F, 0.04F}}, wood_colour);
    builder.add_box({{torch.x, 1.5F, torch.z}, {0.08F, 0.06F, 0.08F}}, wood_colour);
  }
  builder.add_cone({chimes_position.x, 0, chimes_position.z}, 0.4F, 1.5F, ice_colour);
  builder.add_cone({nest_position.x, 0, nest_position.z}, 1, 3.6F, wood_colour);
  add_forest(builder);
  return builder.mesh;
}

Mesh build_truck() {
  // Lighting is baked at the build position: on the road, between two torches.
  MeshBuilder builder;
  builder.add_box({road.centre + glm::vec3{-0.8F, 1.5F, 0}, {1.8F, 1, 1}}, {0.9F, 0.9F, 0.8F});
  builder.add_box({road.centre + glm::vec3{1.8F, 1.2F, 0}, {0.7F, 0.7F, 0.9F}},
                  {0.9F, 0.1F, 0.05F});
  builder.add_box({road.centre + glm::vec3{2, 1.5F, 0}, {0.52F, 0.25F, 0.92F}}, 0.1F * ice_colour);
  for (const float axle : {-1.7F, 1.7F}) {
    builder.add_box({road.centre + glm::vec3{axle, 0.4F, 0}, {0.4F, 0.4F, 1.05F}},
                    glm::vec3{0.02F});
  }
  return builder.mesh;
}

/// A sky dome around the camera, with a gradient from `fog_colour` to `zenith_colour`.
Mesh build_sky() {
  constexpr int side_count = 12;
  constexpr glm::vec3 zenith_colour{0.02F, 0.025F, 0.08F};
  const auto compute_ring_point = [](int side, float height) {
    const float angle = glm::two_pi<float>() * static_cast<float>(side) / side_count;
    return glm::vec3{std::sin(angle), height, -std::cos(angle)};
  };
  Mesh mesh;
  for (int side = 0; side < side_count; ++side) {
    mesh.insert(mesh.end(), {{compute_ring_point(side, 0), fog_colour},
                             {compute_ring_point(side + 1, 0), fog_colour},
                             {compute_ring_point(side + 1, 0.7F), zenith_colour},
                             {compute_ring_point(side, 0.7F), zenith_colour},
                             {compute_ring_point(side, 0.7F), zenith_colour},
                             {compute_ring_point(side + 1, 0.7F), zenith_colour},
                             {world_up, zenith_colour},
                             {world_up, zenith_colour}});
  }
  return mesh;
}

/// Builds camera-facing quads for additive glows.
Mesh build_glow_billboards(const World& world) {
  const glm::vec3 right = glm::normalize(glm::cross(world.get_forward(), world_up));
  const glm::vec3 up = glm::cross(right, world.get_forward());
  Mesh mesh;
  const auto add_billboard = [&](const glm::vec3& centre, float radius, const glm::vec3& colour) {
    for (const glm::vec2& corner : {glm::vec2{-1, -1}, {1, -1}, {1, 1}, {-1, 1}}) {
      mesh.push_back(
          {centre + radius * (corner.x * right + corner.y * up), colour, 0.5F * corner + 0.5F});
    }
  };
  const auto time = static_cast<float>(std::fmod(world.time, 1000));
  for (const glm::vec3& torch : torch_positions) {
    add_billboard(torch, 1.3F + 0.08F * std::sin(13 * time + torch.x * torch.z),
                  0.45F * fire_colour);
    for (int spark = 0; spark < 8; ++spark) {
      const float age = glm::fract(1.7F * time + static_cast<float>(spark) / 8);
      const float sway = 0.06F * age * std::sin(static_cast<float>(spark * spark) + torch.z);
      add_billboard(torch + (0.5F * age - 0.1F) * world_up + sway * right, 0.3F - 0.2F * age,
                    fire_colour);
    }
  }
  add_billboard(chimes_position, 1, ice_colour);
  add_billboard(brook_position + world_up, 1.2F, ice_colour);
  for (const float side : {-0.6F, 0.6F}) {
    add_billboard(world.get_truck_position() + glm::vec3{2.7F, -0.2F, side}, 0.9F, {1, 1, 0.8F});
    add_billboard(world.get_truck_position() + glm::vec3{-2.8F, -0.3F, side}, 0.5F,
                  {1, 0.1F, 0.05F});
  }
  for (const glm::vec3& wasp : world.wasp_positions) {
    add_billboard(wasp, 0.13F, wasp_colour);
  }
  std::mt19937 star_generator{1};
  std::normal_distribution<float> gaussian_distribution;
  for (int star = 0; star < 400; ++star) {
    const glm::vec3 direction{gaussian_distribution(star_generator),
                              0.15F + std::abs(gaussian_distribution(star_generator)),
                              gaussian_distribution(star_generator)};
    add_billboard(world.eye_position + 150.0F * glm::normalize(direction), 0.7F,
                  glm::vec3{0.5F + 0.2F * gaussian_distribution(star_generator)});
  }
  return mesh;
}

void draw_mesh(const Mesh& mesh, const glm::mat4& transform) {
  glLoadMatrixf(glm::value_ptr(transform));
  glVertexPointer(3, GL_FLOAT, sizeof(Vertex), &mesh.front().position);
  glColorPointer(3, GL_FLOAT, sizeof(Vertex), &mesh.front().colour);
  glTexCoordPointer(2, GL_FLOAT, sizeof(Vertex), &mesh.front().texture_coordinates);
  glDrawArrays(GL_QUADS, 0, static_cast<GLsizei>(mesh.size()));
}

}  // namespace

Renderer::Renderer() : sky_(build_sky()), level_(build_level()), truck_(build_truck()) {
  constexpr int texture_size = 64;
  std::vector<float> texels;
  for (int texel_index = 0; texel_index < texture_size * texture_size; ++texel_index) {
    const glm::vec2 uv =
        glm::vec2{glm::ivec2{texel_index % texture_size, texel_index / texture_size}} /
        (texture_size - 1.0F);
    texels.push_back(std::pow(std::max(1 - glm::length(2.0F * uv - 1.0F), 0.0F), 2.5F));
  }
  glGenTextures(1, &glow_texture_);
  glBindTexture(GL_TEXTURE_2D, glow_texture_);
  glTexParameteri(GL_TEXTURE_2D, GL_TEXTURE_MIN_FILTER, GL_LINEAR);
  glTexImage2D(GL_TEXTURE_2D, 0, GL_LUMINANCE, texture_size, texture_size, 0, GL_LUMINANCE,
               GL_FLOAT, texels.data());
}

Renderer::~Renderer() { glDeleteTextures(1, &glow_texture_); }

glm::mat4 Renderer::draw(const World& world, int width, int height) const {
  const float aspect =
      static_cast<float>(std::max(width, 1)) / static_cast<float>(std::max(height, 1));
  const glm::mat4 projection = glm::perspective(glm::radians(60.0F), aspect, 0.15F, 200.0F);
  const glm::mat4 view_matrix =
      glm::lookAt(world.eye_position, world.eye_position + world.get_forward(), world_up);
  glPushAttrib(GL_ALL_ATTRIB_BITS);
  glPushClientAttrib(GL_CLIENT_VERTEX_ARRAY_BIT);
  glViewport(0, 0, width, height);
  glClearColor(fog_colour.r, fog_colour.g, fog_colour.b, 1);
  glClear(GL_COLOR_BUFFER_BIT | GL_DEPTH_BUFFER_BIT);
  glMatrixMode(GL_PROJECTION);
  glLoadMatrixf(glm::value_ptr(projection));
  glMatrixMode(GL_MODELVIEW);
  glEnableClientState(GL_VERTEX_ARRAY);
  glEnableClientState(GL_COLOR_ARRAY);
  glEnableClientState(GL_TEXTURE_COORD_ARRAY);
  draw_mesh(sky_, glm::translate(view_matrix, world.eye_position));

  glEnable(GL_DEPTH_TEST);
  glEnable(GL_CULL_FACE);
  glEnable(GL_FOG);
  glFogfv(GL_FOG_COLOR, glm::value_ptr(fog_colour));
  glFogf(GL_FOG_DENSITY, 0.012F);
  draw_mesh(level_, view_matrix);
  draw_mesh(truck_, glm::translate(view_matrix, {world.get_truck_position().x, 0, 0}));

  glDisable(GL_FOG);
  glDepthMask(GL_FALSE);
  glEnable(GL_BLEND);
  glBlendFunc(GL_ONE, GL_ONE);
  glEnable(GL_TEXTURE_2D);
  glBindTexture(GL_TEXTURE_2D, glow_texture_);
  draw_mesh(build_glow_billboards(world), view_matrix);
  glPopClientAttrib();
  glPopAttrib();
  return projection * view_matrix;
}

}  // namespace game
